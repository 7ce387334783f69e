package dev.sluice.internal.row;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.util.Arrays;

/** A row within a buffer, with the start of each cell noted so that any can be reached at once. */
public final class Row {
  private final Buffer buffer;
  private final int[] cells;

  public Row(Buffer buffer, int columns) {
    this.buffer = buffer;
    this.cells = new int[columns];
  }

  public Buffer buffer() {
    return buffer;
  }

  /** Notes that the next cell added to the buffer is this column's. */
  public void begin(int column) {
    cells[column] = buffer.size();
  }

  /**
   * Adds all of the cells at once.
   *
   * @param starts where each starts in the array, and then where the last ends
   */
  public void set(byte[] data, int[] starts) {
    int shift = buffer.size() - starts[0];
    buffer.add(data, starts[0], starts[cells.length] - starts[0]);
    for (int column = 0; column < cells.length; column++) {
      cells[column] = starts[column] + shift;
    }
  }

  /** Notes the starts of the cells that the buffer holds already. */
  public void index() {
    index(0);
  }

  /** The same, for a row that starts at this cell. */
  public void index(int first) {
    if (cells.length > 0) {
      cells[0] = first;
    }
    for (int column = 1; column < cells.length; column++) {
      cells[column] = Cells.end(buffer.array(), cells[column - 1]);
    }
  }

  public byte[] data() {
    return buffer.array();
  }

  public int cell(int column) {
    return cells[column];
  }

  /** Puts another cell in a column's place. The row must be the last in its buffer. */
  public void replace(int column, Buffer cell) {
    int end = Cells.end(buffer.array(), cells[column]);
    byte[] rest = Arrays.copyOfRange(buffer.array(), end, buffer.size());
    buffer.resize(cells[column]);
    buffer.add(cell);
    for (int later = column + 1; later < cells.length; later++) {
      cells[later] += cells[column] + cell.size() - end;
    }
    buffer.add(rest, 0, rest.length);
  }
}
