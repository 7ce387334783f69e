package dev.sluice.internal.write;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import org.apache.iceberg.catalog.TableIdentifier;

/** The versions that follow keys where several subtasks send rows. Each ends with its sender. */
public final class Versions {
  /** A stamp, and the three bytes of the sender. */
  public static final int BYTES = Long.BYTES + 3;

  private Versions() {}

  public static int sender(byte[] key, int end) {
    return (key[end - 3] & 0xFF) << 16 | (key[end - 2] & 0xFF) << 8 | (key[end - 1] & 0xFF);
  }

  /**
   * Refuses two versions of one key from different subtasks: only their clocks would order them.
   */
  public static void checkSameSender(TableIdentifier table, int first, int second) {
    if (first != second) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          "Two subtasks have changed one key of %s within a checkpoint, and nothing tells which change is the later. Put a keyBy on that key before the sink, or run with a parallelism of 1."
              .formatted(table));
    }
  }
}
