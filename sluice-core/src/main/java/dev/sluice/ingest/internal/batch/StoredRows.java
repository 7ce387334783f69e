package dev.sluice.ingest.internal.batch;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.changes.internal.RowPlaces;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.IndexKeys;
import dev.sluice.ingest.internal.reduce.RowDigest;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.TableNumbers;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.Table;

/** The rows that a table has, as entries that sort after a copy's events for the same key. */
final class StoredRows {
  private StoredRows() {}

  /** Adds the table's live rows to a copy that is flushed, and not yet sorted. */
  static void addTo(Batch batch, Batch.Part part, Table table, IngestContext context)
      throws IOException {
    IndexKeys keys = new IndexKeys(table.schema(), part.shape.key());
    int[] keyColumns = KeyColumns.positions(table.schema(), part.shape.key());
    AtomicLong version = new AtomicLong(Long.MIN_VALUE);
    long memory = context.share(Share.STORED_ROWS);
    try (MemoryBudget.Reservation reserved = context.reserve(memory, "comparing a copy");
        Workspace workspace = new Workspace(context.part(memory), Progress.NONE)) {
      RowPlaces.changed(
          table,
          Ends.between(null, table.currentSnapshot()),
          table.schema(),
          workspace,
          batch.events,
          (location, entered, out) -> {
            RowDigest digest = new RowDigest();
            Buffer key = new Buffer(0);
            Buffer cells = new Buffer(0);
            return (row, position) -> {
              key.clear();
              TableNumbers.add(key, part.number);
              for (int at = 0; at < keyColumns.length; at++) {
                keys.add(at, row.data(keyColumns[at]), row.cell(keyColumns[at]), key);
              }
              key.addLongBig(version.getAndIncrement());
              cells.clear();
              row.addCells(cells);
              out.put(key, digest.of(cells));
            };
          });
    }
  }
}
