package dev.sluice.cells;

import java.util.Arrays;

/** A row whose cells may each lie in another array, as they do when read a column at a time. */
public final class RowView {
  private static final byte[] NULL = nullCell();

  private final byte[][] data;
  private final int[] cells;

  /** Starts with every column NULL. */
  public RowView(int columns) {
    this.data = new byte[columns][];
    this.cells = new int[columns];
    Arrays.fill(data, NULL);
  }

  /** A view of the buffer's first cells. */
  public static RowView of(int columns, Buffer row) {
    RowView view = new RowView(columns);
    view.view(row);
    return view;
  }

  private static byte[] nullCell() {
    Buffer cell = new Buffer(1);
    Cells.addNull(cell);
    return cell.array();
  }

  public int columns() {
    return cells.length;
  }

  public byte[] data(int column) {
    return data[column];
  }

  public int cell(int column) {
    return cells[column];
  }

  public void setData(int column, byte[] padded) {
    data[column] = padded;
  }

  public void setCell(int column, int cell) {
    cells[column] = cell;
  }

  public void set(int column, byte[] padded, int cell) {
    data[column] = padded;
    cells[column] = cell;
  }

  public void setNull(int column) {
    set(column, NULL, 0);
  }

  /** Points at the consecutive cells of a buffer. */
  public void view(Buffer row) {
    byte[] bytes = row.array();
    int cell = 0;
    for (int column = 0; column < cells.length; column++) {
      // Storing a reference costs far more than comparing one.
      if (data[column] != bytes) {
        data[column] = bytes;
      }
      cells[column] = cell;
      cell = Cells.end(bytes, cell);
    }
  }

  public void addCell(int column, Buffer out) {
    Cells.addCell(out, data[column], cells[column]);
  }

  public void addCells(Buffer out) {
    for (int column = 0; column < cells.length; column++) {
      addCell(column, out);
    }
  }
}
