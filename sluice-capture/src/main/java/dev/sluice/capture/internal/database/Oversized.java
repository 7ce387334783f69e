package dev.sluice.capture.internal.database;

import dev.sluice.ByteSize;
import java.io.Serializable;

/**
 * Stands in a row for a value that was passed over on its way from the server, because the row is
 * too large to hold. The row's small values, and so its key, are still there.
 *
 * @param limit the bytes that a row may have, as the server sends it
 */
public record Oversized(long limit) implements Serializable {
  /** A value of this many bytes or fewer is never passed over. */
  public static final int SMALL = 8 << 10;

  /** A row is in memory several times over on its way to the lake. */
  private static final int HEAP_SHARE = 8;

  /** A server's text can be several times as long as the value that is stored. */
  private static final int TEXT_GROWTH = 4;

  /** For a reader that takes whatever it can hold. */
  public static Oversized beyondHeap() {
    return new Oversized(Math.min(Runtime.getRuntime().maxMemory() / HEAP_SHARE, 1 << 29));
  }

  /** For a reader whose rows are refused anyway if they are stored in more bytes than this. */
  public static Oversized beyond(ByteSize stored) {
    return new Oversized(
        Math.min(beyondHeap().limit, Math.max(1 << 20, TEXT_GROWTH * stored.bytes())));
  }

  /** Whether to pass over a value, after keeping this many bytes of its row. */
  public boolean standsFor(long length, long kept) {
    return length > SMALL && kept + length > limit;
  }

  /** Why its row is a bad event, and the cure. */
  public String cause() {
    return "its row is over %s. Raise --max-row-size and --memory, or leave its table out"
        .formatted(new ByteSize(limit));
  }

  @Override
  public String toString() {
    return "(not read: its row is over %s)".formatted(new ByteSize(limit));
  }
}
