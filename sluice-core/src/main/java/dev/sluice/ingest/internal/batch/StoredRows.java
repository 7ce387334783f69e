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
import dev.sluice.ingest.internal.reduce.Removals;
import dev.sluice.ingest.internal.reduce.RowDigest;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.Places;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.Table;

/** Compares the rows that a table has with those of a batch. */
final class StoredRows {
  private StoredRows() {}

  /**
   * Adds the table's live rows to a copy that is flushed and not yet sorted, as entries that sort
   * after its events for the same key.
   */
  static void addTo(Batch batch, Batch.Part part, Table table, IngestContext context)
      throws IOException {
    IndexKeys keys = new IndexKeys(table.schema(), part.shape.key());
    int[] keyColumns = KeyColumns.positions(table.schema(), part.shape.key());
    AtomicLong version = new AtomicLong(Long.MIN_VALUE);
    read(
        table,
        batch.events,
        context,
        context.share(Share.STORED_ROWS),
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

  /** Uses removals up on the table's live rows, and adds the places of those to a sorter. */
  static void find(Removals removals, Table table, ExternalSorter places, IngestContext context)
      throws IOException {
    read(
        table,
        places,
        context,
        context.share(Share.STORED_ROWS) / context.committers(),
        (location, entered, out) -> {
          Removals.Rows rows = removals.new Rows(table.schema());
          long file = Places.fileId(location);
          Buffer place = new Buffer(0);
          return (row, position) -> {
            if (rows.isRemoved(row)) {
              place.clear();
              Places.add(place, file, position);
              Places.putEach(place.toByteArray(), out);
            }
          };
        });
  }

  private static void read(
      Table table,
      ExternalSorter sorter,
      IngestContext context,
      long memory,
      RowPlaces.FileWork work)
      throws IOException {
    try (MemoryBudget.Reservation reserved = context.reserve(memory, "comparing stored rows");
        Workspace workspace = new Workspace(context.part(memory), Progress.NONE)) {
      RowPlaces.changed(
          table,
          Ends.between(null, table.currentSnapshot()),
          table.schema(),
          workspace,
          sorter,
          work);
    }
  }
}
