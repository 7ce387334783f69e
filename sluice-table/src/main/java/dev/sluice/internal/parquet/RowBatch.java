package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;

/** The rows of one row group, side by side in one array of fixed size. */
public final class RowBatch {
  private final int maxBytes;
  private final int maxRows;
  private final Buffer data;
  private final int[] cursors;
  private int rows;

  public RowBatch(int maxBytes, int maxRows) {
    this.maxBytes = maxBytes;
    this.maxRows = maxRows;
    this.data = new Buffer(maxBytes);
    this.cursors = new int[maxRows];
  }

  public boolean hasRoomFor(int length) {
    return rows < maxRows && length <= maxBytes - data.size();
  }

  public void add(byte[] source, int from, int length) {
    cursors[rows++] = data.size();
    data.add(source, from, length);
  }

  public int rows() {
    return rows;
  }

  public void clear() {
    rows = 0;
    data.clear();
  }

  void skipColumn() {
    for (int row = 0; row < rows; row++) {
      cursors[row] = Cells.end(data.array(), cursors[row]);
    }
  }

  public byte[] data() {
    return data.array();
  }

  /** For each row, where its next cell starts. Reading a column moves these on. */
  int[] cursors() {
    return cursors;
  }
}
