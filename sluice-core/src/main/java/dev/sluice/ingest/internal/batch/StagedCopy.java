package dev.sluice.ingest.internal.batch;

import dev.sluice.ingest.TableCopy;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.schema.ColumnRenames;
import dev.sluice.ingest.internal.schema.TableShape;
import dev.sluice.lake.internal.PendingCommit;
import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.Table;

/**
 * A {@link TableCopy}: a batch of one table that lasts as long as the copy, and a change of its
 * columns that waits for the batch's commit. The batch has every row and every change since, so it
 * does not matter which of the changes the table takes meanwhile.
 */
final class StagedCopy implements TableCopy, TableShape.Writing {
  final OpenTable table;
  final Batch batch;

  /** The columns as they will be. They take any change, as those of an empty table do. */
  final TableShape columns;

  /**
   * Whether the table takes changes meanwhile. It stops at the first that it cannot hold, since the
   * deletes alone would drain it.
   */
  boolean streams;

  final long started = System.nanoTime();

  /** Those that only this batch has. */
  long events;

  private final BatchIngestion ingestion;
  private final PendingCommit change;

  /** No batch with the table's events is filling or being written. */
  StagedCopy(
      BatchIngestion ingestion,
      IngestContext context,
      OpenTable table,
      Map<String, String> renames,
      long memory)
      throws IOException {
    this.ingestion = ingestion;
    this.table = table;
    this.change = PendingCommit.changing(context.lake().table(table.name));
    this.streams =
        table.lease().checkHeld(load()).last() != null && table.lease().doubt(load()).isEmpty();
    ColumnRenames.apply(table.name, load(), renames);
    this.columns = new TableShape(context, table.name, load(), table.shape().emptied(), false);
    this.batch = Batch.ofCopy(context, memory);
    batch.truncate(table, true);
  }

  @Override
  public Table load() {
    return change.table();
  }

  /** The rows are not written before the columns are final. */
  @Override
  public void flush() {}

  /** Ends the filling, and says how the batch is to be committed. */
  void seal() {
    batch.seal();
    Batch.Part part = batch.parts.get(0);
    part.shape = columns.shape();
    part.columns = change;
    part.reconciles = !part.shape.key().isEmpty() && part.shape.key().equals(table.shape().key());
  }

  @Override
  public void finish() {
    ingestion.finish(this);
  }

  @Override
  public void close() {
    ingestion.abandon(this);
  }
}
