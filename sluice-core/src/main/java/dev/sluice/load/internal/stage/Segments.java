package dev.sluice.load.internal.stage;

import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.Slice;
import java.util.Arrays;

/**
 * How staged rows lie in the sorter. An entry is a segment: rows of one partition from one block of
 * input. Its key is the partition's cells and the id of its first row, so reading the sorter gives
 * each partition's rows in input order.
 *
 * <p>Each row is two cells: a number, its line counted from the start of the block, and bytes, its
 * own cells.
 */
public final class Segments {
  private Segments() {}

  /** The length of the partition in a key. Dropped rows are keyed the same way. */
  public static int partitionLength(Slice key) {
    return key.length() - Long.BYTES;
  }

  public static boolean isSamePartition(Slice key, Slice other) {
    return Arrays.equals(
        key.array(),
        key.offset(),
        key.offset() + partitionLength(key),
        other.array(),
        other.offset(),
        other.offset() + partitionLength(other));
  }

  public static long rowId(Slice key) {
    return Bytes.readLongBig(key.array(), key.offset() + partitionLength(key));
  }

  /** The id that the lines of a segment's rows are counted from. */
  public static long blockId(Slice key, Slice segment) {
    return rowId(key) - Cells.number(segment.array(), segment.offset());
  }
}
