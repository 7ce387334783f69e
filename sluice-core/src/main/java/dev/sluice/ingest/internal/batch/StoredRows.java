package dev.sluice.ingest.internal.batch;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.changes.internal.RowPlaces;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.connector.Digests;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.IndexKeys;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.Table;

/**
 * The rows that a table has, as entries that sort after a copy's events for the same key. An entry
 * has only a digest of its row. Equal cells are equal values, so a row that is taken for the same
 * is the same. An instance is for one thread.
 */
final class StoredRows {
  static final int IN_PLACE_OF_SCHEMA = -1;

  private static final int DIGEST_BYTES = 16;

  private final MessageDigest digest = Digests.sha256();
  private final Buffer key = new Buffer(0);
  private final Buffer cells = new Buffer(0);
  private final Buffer value = new Buffer(0);

  /** Adds the table's live rows to a batch that is sealed, and not yet sorted. */
  static void addTo(Batch batch, Batch.Part part, Table table, IngestContext context)
      throws IOException {
    IndexKeys keys = new IndexKeys(table.schema(), part.shape.key());
    int[] keyColumns = KeyColumns.positions(table.schema(), part.shape.key());
    AtomicLong number = new AtomicLong(batch.count());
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
            StoredRows rows = new StoredRows();
            return (row, position) -> {
              rows.key.clear();
              TableNumbers.add(rows.key, part.number);
              for (int at = 0; at < keyColumns.length; at++) {
                keys.add(at, row.data(keyColumns[at]), row.cell(keyColumns[at]), rows.key);
              }
              rows.key.addLongBig(number.getAndIncrement());
              rows.put(row, out);
            };
          });
    }
  }

  private void put(RowView row, ExternalSorter.EntryWriter out) throws IOException {
    cells.clear();
    row.addCells(cells);
    describe(cells);
    out.put(key.array(), 0, key.size(), value.array(), 0, value.size());
  }

  private void describe(Buffer row) {
    digest.update(row.array(), 0, row.size());
    value.clear();
    Cells.addNumber(value, IN_PLACE_OF_SCHEMA);
    value.add(digest.digest(), 0, DIGEST_BYTES);
  }

  /** Whether this value of an entry stands for this row. */
  boolean matches(Buffer entry, Buffer row) {
    describe(row);
    return value.holds(entry.array(), 0, entry.size());
  }
}
