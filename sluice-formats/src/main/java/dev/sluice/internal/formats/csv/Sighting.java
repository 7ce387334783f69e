package dev.sluice.internal.formats.csv;

import org.jspecify.annotations.Nullable;

/** A value, and where it is. */
record Sighting(long line, String value) {
  /** The earlier of two, either of which may be missing. */
  static @Nullable Sighting first(@Nullable Sighting one, @Nullable Sighting other) {
    return one == null || (other != null && other.line < one.line) ? other : one;
  }
}
