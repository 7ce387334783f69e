package dev.sluice.ingest.internal.batch;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.index.IndexUpkeep;
import dev.sluice.ingest.internal.index.TableIndex;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.TableReader;
import dev.sluice.internal.text.RowText;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.Places;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * Completes rows whose events left unchanged values out, from the versions that the lake has. They
 * are sorted by the old key to look them up, and again by place to read each file once.
 */
final class KeptValues {
  private final IngestContext context;
  private final Batch batch;
  private final List<Destination> tables;
  private final IndexUpkeep upkeep;
  private final Set<Integer> waiting = new TreeSet<>();
  private @Nullable ExternalSorter byOrigin;
  private ExternalSorter.@Nullable EntryWriter out;
  private long count;
  private int largestRow;

  KeptValues(IngestContext context, Batch batch, List<Destination> tables, IndexUpkeep upkeep) {
    this.context = context;
    this.batch = batch;
    this.tables = tables;
    this.upkeep = upkeep;
  }

  /** The row, with these columns from the earlier one. */
  static Buffer merge(Buffer row, RowView earlier, BitSet columns) {
    RowView view = new RowView(earlier.columns());
    view.view(row);
    Buffer merged = new Buffer(row.size());
    for (int column = 0; column < view.columns(); column++) {
      (columns.get(column) ? earlier : view).addCell(column, merged);
    }
    return merged;
  }

  /** The origin is empty if the row's earlier version is known not to exist. Thread-safe. */
  synchronized void add(Destination table, Buffer origin, Buffer key, BitSet missing, Buffer row)
      throws IOException {
    Batch.Part part = batch.parts.get(table.number());
    if (origin.size() == 0 || part.truncates() || part.reconciles) {
      throw nowhere(table, missing, row);
    } else if (out == null) {
      byOrigin = batch.sorters.create("kept", context.percent(5), 1);
      out = byOrigin.newWriter();
    }
    waiting.add(table.number());
    Buffer sorted = new Buffer(0);
    TableNumbers.add(sorted, table.number());
    sorted.add(origin);
    sorted.addLongBig(count++);
    Buffer value = new Buffer(0);
    Cells.addBytes(value, key.toByteArray());
    Cells.addBytes(value, missing.toByteArray());
    value.add(row);
    out.put(sorted.toByteArray(), value.toByteArray());
  }

  /** An entry's value. */
  private record Waiting(Buffer key, BitSet missing, Buffer row) {
    static Waiting of(Slice value) {
      Buffer all = new Buffer(value.length());
      all.set(value.array(), value.offset(), value.length());
      byte[] data = all.array();
      int second = Cells.end(data, 0);
      int third = Cells.end(data, second);
      Waiting waiting =
          new Waiting(
              new Buffer(0),
              BitSet.valueOf(Arrays.copyOfRange(data, Cells.payload(data, second), third)),
              new Buffer(0));
      waiting.key.set(data, Cells.payload(data, 0), second - Cells.payload(data, 0));
      waiting.row.set(data, third, all.size() - third);
      return waiting;
    }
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
      TableIndex index = upkeep.current(table, destination.portion().key());
      ExternalSorter byPlace = batch.sorters.create("kept-" + number, context.percent(10), 1);
      long expected = locate(destination, index, byOrigin, byPlace);
      if (read(destination, table, byPlace, rows) != expected) {
        throw index.wrong(destination.name());
      }
      byPlace.closeAndCleanup();
    }
  }

  private static long locate(
      Destination table, TableIndex index, ExternalSorter byOrigin, ExternalSorter byPlace)
      throws IOException {
    Buffer sorted = new Buffer(0);
    TableNumbers.add(sorted, table.number());
    long found = 0;
    try (ExternalSorter.EntryIterator entries = byOrigin.newIterator();
        ExternalSorter.EntryWriter located = byPlace.newWriter();
        TableIndex.Reader reader = index.newReader()) {
      for (boolean more = entries.seek(sorted.toByteArray());
          more && TableNumbers.of(entries.key()) == table.number();
          more = entries.next()) {
        Slice key = entries.key();
        byte[] places =
            reader.find(
                Slice.of(
                    key.array(),
                    key.offset() + TableNumbers.BYTES,
                    key.length() - TableNumbers.BYTES - Long.BYTES));
        if (places.length == 0) {
          // A change of key that is delivered twice has moved the row already.
          Buffer newKey = Waiting.of(entries.value()).key();
          places = index.find(Slice.of(newKey.array(), 0, newKey.size()));
        }
        if (places.length != Places.BYTES) {
          Waiting row = Waiting.of(entries.value());
          throw nowhere(table, row.missing(), row.row());
        }
        sorted.set(places, 0, places.length);
        sorted.addLongBig(found++);
        located.put(sorted.toByteArray(), entries.value().toByteArray());
      }
    }
    byPlace.sort();
    return found;
  }

  private long read(
      Destination destination, Table table, ExternalSorter byPlace, PartitionedRows rows)
      throws IOException {
    AtomicLong filled = new AtomicLong();
    try (ExternalSorter.EntryIterator entries = byPlace.newIterator();
        PartitionedRows.Writer complete = rows.newWriter();
        CloseableIterable<FileScanTask> files = table.newScan().planFiles()) {
      for (FileScanTask file : files) {
        long id = Places.fileId(file.file().location());
        BitSet positions = new BitSet();
        for (boolean more = Places.seek(entries, id);
            more && Places.isIn(entries, id);
            more = entries.next()) {
          positions.set(Places.position(entries));
        }
        if (Places.seek(entries, id)) {
          new TableReader(table)
              .rows(file, destination.schema(), PositionedRows.among(positions))
              .drain(
                  (earlier, position) -> {
                    do {
                      Waiting row = Waiting.of(entries.value());
                      Buffer merged = merge(row.row(), earlier, row.missing());
                      largestRow = Math.max(largestRow, merged.size());
                      complete.add(destination, row.key(), merged);
                      filled.incrementAndGet();
                    } while (entries.next()
                        && Places.isIn(entries, id)
                        && Places.position(entries) == position);
                  });
        }
      }
    }
    return filled.get();
  }

  private static SluiceException nowhere(Destination table, BitSet missing, Buffer row) {
    RowView view = new RowView(table.schema().columns().size());
    view.view(row);
    return new SluiceException(
        ErrorCode.SNAPSHOT_NEEDED,
        "An update to the row of %1$s with %2$s leaves out its unchanged %3$s, and the table has no one earlier version to take it from. From a database, run with --resnapshot %1$s. Otherwise load that row into the table, and run again."
            .formatted(
                table.name(),
                RowText.identify(table.schema(), table.portion().key(), view),
                ValueText.quote(table.schema().columns().get(missing.nextSetBit(0)).name())));
  }
}
