package dev.sluice.internal.formats;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.Slice;
import java.util.Arrays;

/**
 * A row's id is one long that sorts in input order, after every row already in the table: a bit for
 * input, 22 bits for the file's number, and 40 for the line, or the position in a data file.
 */
public final class RowIds {
  public static final int MOST_FILES = 1 << 22;

  private static final int LINE_BITS = 40;
  private static final long INPUT = 1L << 62;

  private RowIds() {}

  public static long ofInput(int file, long line) {
    return INPUT | ofExisting(file, line);
  }

  public static long ofExisting(int file, long position) {
    if (file >= MOST_FILES || position >>> LINE_BITS != 0) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "A load handles up to 4,194,304 files of input and as many of the table. Load fewer at a"
              + " time, or compact the table.");
    }
    return (long) file << LINE_BITS | position;
  }

  public static boolean isInput(long id) {
    return (id & INPUT) != 0;
  }

  public static int file(long id) {
    return (int) ((id & ~INPUT) >>> LINE_BITS);
  }

  public static long line(long id) {
    return id & ((1L << LINE_BITS) - 1);
  }

  /** Swaps the order of input and existing rows. It is its own inverse. */
  public static long inputFirst(long id) {
    return id ^ INPUT;
  }

  /** The id as a sorter's key. */
  public static byte[] toKey(long id) {
    byte[] key = new byte[Long.BYTES];
    Bytes.writeLongBig(key, 0, id);
    return key;
  }

  /** What the keys of one data file's rows start with. The rest of each is the position. */
  public static byte[] prefixOfExisting(int file) {
    return Arrays.copyOf(toKey(ofExisting(file, 0)), Long.BYTES - LINE_BITS / Byte.SIZE);
  }

  /** The id with which a sorter's key starts. */
  public static long ofKey(Slice key) {
    return Bytes.readLongBig(key.array(), key.offset());
  }
}
