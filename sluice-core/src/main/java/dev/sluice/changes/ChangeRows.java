package dev.sluice.changes;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import java.io.Closeable;
import java.io.IOException;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Changes, one after another. For one thread. Only Sluice implements it. */
public interface ChangeRows extends Closeable {
  /** Moves to the next change, or the first. Returns false at the end. */
  boolean next() throws IOException;

  /** Whether the row is gone. Otherwise it is new, or replaces the row with its key. */
  boolean isDelete();

  /** A new generic record. Of a deleted row that has a key, only the key is filled in. */
  Record record();

  /**
   * The same row as cells, which costs no object. The view is reused, and must be asked for again
   * for each row.
   */
  RowView cells();

  /**
   * The current row and some that follow it, a column at a time. To pass the rows that were taken
   * from it, call {@link #next} once for each.
   *
   * @return null unless the rows come straight from Parquet files. Those of a window with updates
   *     or deletes come one by one from a sort
   */
  default @Nullable ColumnBatch batch() {
    return null;
  }
}
