package dev.sluice.cdc;

import dev.sluice.ByteSize;

/**
 * Says which values are passed over on their way from the server, because their row is too large to
 * hold. The row's small values, and so its key, are still there.
 *
 * @param limit the bytes that a row may have, as the server sends it
 */
public record Oversized(long limit) {
  /**
   * A value of this many bytes or fewer is never passed over. That covers the longest key that the
   * lake takes, 16 KiB, even in hexadecimal.
   */
  public static final int SMALL = 33 << 10;

  /** A row is held about ten times over on its way to the lake, beside the buffers. */
  private static final int HEAP_SHARE = 16;

  public static final Oversized VALUE =
      new Oversized(Math.min(Runtime.getRuntime().maxMemory() / HEAP_SHARE, 1 << 30));

  /**
   * For the readings that run side by side. A row beyond it is read again, under the full limit.
   */
  static final Oversized SIDE_BY_SIDE = new Oversized(VALUE.limit / 16);

  /** Whether to pass over a value, after keeping this many bytes of its row. */
  public boolean standsFor(long length, long kept) {
    return length > SMALL && kept + length > limit;
  }

  /** Why its row is a bad event, and the cure. */
  public String cause() {
    return "its row is over %s, and too large to hold. Raise --memory and --max-row-size, or leave its table out"
        .formatted(new ByteSize(limit));
  }

  @Override
  public String toString() {
    return "(not read: its row is over %s)".formatted(new ByteSize(limit));
  }
}
