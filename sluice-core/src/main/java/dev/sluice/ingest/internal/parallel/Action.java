package dev.sluice.ingest.internal.parallel;

import dev.sluice.cells.Buffer;
import dev.sluice.sort.Slice;

/** What one version of a key does. It is stored as one byte, and what the constant names. */
enum Action {
  DELETE,

  /** Leaves a row, whose places follow. */
  WRITE,

  /** Deletes the key, whose row lends its unchanged values to another key's. */
  MOVE,

  /**
   * Leaves a row that lacks unchanged values, which follows as an {@link EventRow}. Its schema's
   * number is Iceberg's id, and its origin is the key and version of a {@link #MOVE}, or empty.
   */
  UPDATE;

  private static final Action[] ALL = values();

  static Action of(Slice stored) {
    return ALL[stored.array()[stored.offset()]];
  }

  /** What follows the byte. */
  static Slice detail(Slice stored) {
    return Slice.of(stored.array(), stored.offset() + 1, stored.length() - 1);
  }

  /** Replaces the buffer's contents with the byte. */
  @SuppressWarnings("EnumOrdinal") // Spill files have the order.
  Buffer start(Buffer out) {
    out.clear();
    out.add(ordinal());
    return out;
  }

  /** Whether a row may need the values of the version before this one. */
  boolean needsEarlier() {
    return this == MOVE || this == UPDATE;
  }
}
