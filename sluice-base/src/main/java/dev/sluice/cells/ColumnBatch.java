package dev.sluice.cells;

import org.jspecify.annotations.Nullable;

/**
 * The current row and those that directly follow it, as a reader has decoded them: a column at a
 * time. None is a delete. It holds until the reader moves.
 */
public interface ColumnBatch {
  /** How many rows there are, from 1 up to the given number. */
  int length(int most);

  Column column(int position);

  /**
   * The cells of one column.
   *
   * @param cells where in the data each row's cell begins, from the index {@code first}
   * @param dictionary null unless rows share the data's cells. While it is the same, so is the data
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Column(byte[] data, int[] cells, int first, @Nullable Dictionary dictionary) {}

  /** Stands for one dictionary, whose cells take this many bytes. Compare it by identity. */
  final class Dictionary {
    public final int bytes;

    public Dictionary(int bytes) {
      this.bytes = bytes;
    }
  }
}
