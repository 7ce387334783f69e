package dev.sluice.ingest.internal.batch;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.IndexCatchUp;
import dev.sluice.ingest.internal.index.TableIndex;
import dev.sluice.ingest.internal.unchanged.EventRow;
import dev.sluice.ingest.internal.unchanged.UnchangedValues;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * A batch's rows that lack unchanged values. They are sorted by their origins, to look the earlier
 * versions up in the key index.
 */
final class PartialRows {
  private final IngestContext context;
  private final Batch batch;
  private final List<Destination> tables;
  private final IndexCatchUp catchUp;
  private final Set<Integer> waiting = new TreeSet<>();
  private @Nullable ExternalSorter byOrigin;
  private ExternalSorter.@Nullable EntryWriter out;
  private int largestRow;

  PartialRows(IngestContext context, Batch batch, List<Destination> tables, IndexCatchUp catchUp) {
    this.context = context;
    this.batch = batch;
    this.tables = tables;
    this.catchUp = catchUp;
  }

  /** The row's origin is empty if its earlier version is known not to exist. Thread-safe. */
  synchronized void add(Destination table, Buffer key, EventRow row) throws IOException {
    Batch.Part part = batch.parts.get(table.number());
    if (row.origin().size() == 0 || part.truncates() || part.reconciles) {
      throw row.nowhere(table);
    } else if (out == null) {
      byOrigin = batch.sorters.create("partial", context.share(Share.PARTIAL_ROWS), 1);
      out = byOrigin.newWriter();
    }
    waiting.add(table.number());
    Buffer sorted = new Buffer(0);
    TableNumbers.add(sorted, table.number());
    sorted.add(row.origin());
    sorted.add(key);
    Buffer value = new Buffer(0);
    row.write(value);
    out.put(sorted.array(), 0, sorted.size(), value.array(), 0, value.size());
  }

  int largestRow() {
    return largestRow;
  }

  /** Call when every row has been added. */
  void fill(PartitionedRows rows) throws IOException {
    if (out == null || byOrigin == null) {
      return;
    }
    out.close();
    byOrigin.sort();
    for (int number : waiting) {
      Destination destination = tables.get(number);
      Table table = context.lake().table(destination.name());
      TableIndex index = catchUp.current(table, destination.portion().key());
      UnchangedValues values =
          new UnchangedValues(
              destination,
              batch.sorters.create("partial-" + number, context.share(Share.UNCHANGED_VALUES), 1));
      locate(number, index, byOrigin, values);
      if (!values.fill(table, table.newScan().planFiles(), rows)) {
        throw index.wrong(destination.name());
      }
      largestRow = Math.max(largestRow, values.largestRow());
    }
  }

  private static void locate(
      int table, TableIndex index, ExternalSorter byOrigin, UnchangedValues values)
      throws IOException {
    Buffer key = new Buffer(0);
    Buffer stored = new Buffer(0);
    EventRow row = new EventRow();
    TableNumbers.add(key, table);
    try (ExternalSorter.EntryIterator entries = byOrigin.newIterator();
        TableIndex.Reader reader = index.newReader()) {
      for (boolean more = entries.seek(key.toByteArray());
          more && TableNumbers.of(entries.key()) == table;
          more = entries.next()) {
        Slice value = entries.value();
        stored.set(value.array(), value.offset(), value.length());
        row.read(stored);
        Slice entry = entries.key();
        int start = TableNumbers.BYTES + row.origin().size();
        key.set(entry.array(), entry.offset() + start, entry.length() - start);
        byte[] places = reader.find(Slice.of(row.origin().array(), 0, row.origin().size()));
        if (places.length == 0) {
          // A change of key that is delivered twice has moved the row already.
          places = index.find(Slice.of(key.array(), 0, key.size()));
        }
        values.add(key, row, places);
      }
    }
  }
}
