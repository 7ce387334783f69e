package dev.sluice.ingest.internal;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A source's property in a table: who may commit, and a copy of the last marker that outlives
 * expiry.
 *
 * @param last null until the source's first snapshot
 */
record Hold(
    int format,
    String stream,
    long epoch,
    @Nullable Marker last,
    @Nullable Long snapshotId,
    Shape shape) {
  static final int FORMAT = 1;

  /**
   * How the source's table was when its last event was applied.
   *
   * @param types the source's type for each field id that it had a column for; null if not known
   */
  record Shape(List<Integer> key, @Nullable Map<Integer, String> types) {
    static final Shape UNKNOWN = new Shape(List.of(), null);
  }

  long batches() {
    return last == null ? 0 : last.batch();
  }
}
