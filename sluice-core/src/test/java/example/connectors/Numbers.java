package example.connectors;

import dev.sluice.cells.Cells;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.changes.ChangeRows;
import dev.sluice.deliver.Chunk;
import java.io.IOException;
import java.util.function.LongConsumer;

/** Reads a column of whole numbers that has no NULL, from chunks that only add rows. */
record Numbers(int column, LongConsumer target) {
  /** Returns the count of rows, for the receipt. */
  long read(Chunk chunk) throws IOException {
    long count = 0;
    try (ChangeRows rows = chunk.rows()) {
      for (boolean more = rows.next(); more; ) {
        ColumnBatch batch = rows.batch();
        int taken = batch == null ? takeRow(rows.cells()) : takeBatch(batch);
        for (int i = 0; i < taken; i++, count++) {
          more = rows.next();
        }
      }
    }
    return count;
  }

  private int takeRow(RowView row) {
    target.accept(Cells.number(row.data(column), row.cell(column)));
    return 1;
  }

  private int takeBatch(ColumnBatch batch) {
    int length = batch.length(1024);
    ColumnBatch.Column values = batch.column(column);
    for (int i = 0; i < length; i++) {
      target.accept(Cells.number(values.data(), values.cells()[values.first() + i]));
    }
    return length;
  }
}
