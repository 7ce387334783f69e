package dev.sluice.internal.parquet;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Moves forward through one column, and holds a batch of its rows as cells. */
abstract sealed class ColumnCursor permits FlatCursor, NestedCursor {
  private final RowView row;
  private final int column;

  /** Where each cell of the batch starts. */
  int[] cells = new int[0];

  long firstRow;
  long endRow;

  /** It shows its values in the given column of the row. */
  ColumnCursor(RowView row, int column) {
    this.row = row;
    this.column = column;
  }

  abstract void enter(ParquetFooter.Group group, long groupStart) throws IOException;

  /** The row is in the current group, after the current batch. */
  abstract void decodeBatchWith(long position) throws IOException;

  /** Null unless the batch's rows share their cells. */
  abstract ColumnBatch.@Nullable Dictionary dictionary();

  final void setData(byte[] padded) {
    row.setData(column, padded);
  }

  /** Decodes the batch with this row, and returns the first row after it. */
  final long moveTo(long position) throws IOException {
    if (position >= endRow) {
      decodeBatchWith(position);
    }
    return endRow;
  }

  /** Puts a row of the batch in the view. */
  final void show(long position) {
    row.setCell(column, cells[(int) (position - firstRow)]);
  }

  /** The rest of the batch, from this row. */
  final ColumnBatch.Column from(long position) {
    return new ColumnBatch.Column(
        row.data(column), cells, (int) (position - firstRow), dictionary());
  }
}
