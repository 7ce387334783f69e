package dev.sluice.internal.parquet;

import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Storage;
import java.util.Arrays;

/** One column of a batch, with the NULLs taken out. Reused from column to column. */
final class ColumnValues {
  /** A number, or for bytes where they start in the high half and their length in the low. */
  final long[] values;

  /** Each row's definition level. For a flat column it is filled only if there are NULLs. */
  final int[] levels;

  /** For part of a nested column, where an element counts as a row, each one's repetition level. */
  final int[] repetitions;

  byte[] data = new byte[0];
  int rows;
  int count;

  ColumnValues(int maxRows, boolean flat) {
    this.repetitions = new int[flat ? 0 : maxRows];
    this.values = new long[maxRows];
    this.levels = new int[maxRows];
  }

  /** Forgets all values. The next ones are cells of this array. */
  void start(byte[] cells) {
    data = cells;
    rows = 0;
    count = 0;
  }

  void addValue(int cell, boolean number) {
    values[count++] = number ? Cells.number(data, cell) : slice(data, cell);
  }

  /** Takes the next column of the batch. */
  void read(RowBatch batch, Storage storage) {
    data = batch.data();
    rows = batch.rows();
    int[] cursors = batch.cursors();
    count = storage.isNumber() ? readNumbers(cursors) : readBytes(cursors);
    if (count < rows) {
      readFromFirstNull(cursors, storage.isNumber());
    }
  }

  private int readNumbers(int[] cursors) {
    byte[] bytes = data;
    int end = rows;
    for (int row = 0; row < end; row++) {
      int cell = cursors[row];
      if (Cells.isNull(bytes, cell)) {
        return row;
      }
      values[row] = Cells.number(bytes, cell);
      cursors[row] = Cells.end(bytes, cell);
    }
    return end;
  }

  private int readBytes(int[] cursors) {
    byte[] bytes = data;
    int end = rows;
    for (int row = 0; row < end; row++) {
      int cell = cursors[row];
      if (Cells.isNull(bytes, cell)) {
        return row;
      }
      values[row] = slice(bytes, cell);
      cursors[row] = Cells.end(bytes, cell);
    }
    return end;
  }

  private void readFromFirstNull(int[] cursors, boolean numbers) {
    Arrays.fill(levels, 0, count, 1);
    for (int row = count; row < rows; row++) {
      int cell = cursors[row];
      cursors[row] = Cells.end(data, cell);
      if (Cells.isNull(data, cell)) {
        levels[row] = 0;
      } else {
        levels[row] = 1;
        addValue(cell, numbers);
      }
    }
  }

  private static long slice(byte[] data, int cell) {
    int from = Cells.payload(data, cell);
    return (long) from << 32 | (Cells.end(data, cell) - from);
  }

  static int start(long slice) {
    return (int) (slice >>> 32);
  }

  static int length(long slice) {
    return (int) slice;
  }
}
