package dev.sluice.ingest.internal.unchanged;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.TableReader;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.Places;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.BitSet;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Completes one table's rows from the earlier versions that its files have. The rows are sorted by
 * the place of that version, so that each file is read once. For one thread.
 */
public final class UnchangedValues {
  private final Destination destination;
  private final ExternalSorter byPlace;
  private final ExternalSorter.EntryWriter out;
  private final Buffer sorted = new Buffer(0);
  private final Buffer value = new Buffer(0);
  private long waiting;
  private int largestRow;

  /** It takes an empty sorter over. */
  public UnchangedValues(Destination destination, ExternalSorter byPlace) throws IOException {
    this.destination = destination;
    this.byPlace = byPlace;
    this.out = byPlace.newWriter();
  }

  /** Refuses a row unless its earlier version has exactly one place. */
  public void add(Buffer key, EventRow row, byte[] places) throws IOException {
    if (places.length != Places.BYTES) {
      throw row.nowhere(destination);
    }
    sorted.set(places, 0, places.length);
    sorted.add(key);
    value.clear();
    row.write(value);
    out.put(sorted.array(), 0, sorted.size(), value.array(), 0, value.size());
    waiting++;
  }

  /**
   * Completes the rows that were added, and closes the list of files. Returns false if those files
   * lack some of the places.
   */
  public boolean fill(Table table, CloseableIterable<FileScanTask> files, PartitionedRows rows)
      throws IOException {
    try (files) {
      out.close();
      byPlace.sort();
      try (ExternalSorter.EntryIterator entries = byPlace.newIterator();
          PartitionedRows.Writer whole = rows.newWriter()) {
        for (FileScanTask file : files) {
          fill(table, file, entries, whole);
        }
      }
    }
    byPlace.closeAndCleanup();
    return waiting == 0;
  }

  private void fill(
      Table table,
      FileScanTask file,
      ExternalSorter.EntryIterator entries,
      PartitionedRows.Writer whole)
      throws IOException {
    long id = Places.fileId(file.file().location());
    BitSet positions = new BitSet();
    for (boolean more = Places.seek(entries, id);
        more && Places.isIn(entries, id);
        more = entries.next()) {
      positions.set(Places.position(entries));
    }
    if (positions.isEmpty() || !Places.seek(entries, id)) {
      return;
    }
    EventRow row = new EventRow();
    Buffer key = new Buffer(0);
    new TableReader(table)
        .rows(file, destination.schema(), PositionedRows.among(positions))
        .drain(
            (earlier, position) -> {
              do {
                Slice entry = entries.key();
                key.set(
                    entry.array(), entry.offset() + Places.BYTES, entry.length() - Places.BYTES);
                Slice stored = entries.value();
                value.set(stored.array(), stored.offset(), stored.length());
                row.read(value);
                row.complete(earlier);
                largestRow = Math.max(largestRow, row.cells().size());
                whole.add(destination, key, row.cells());
                waiting--;
              } while (entries.next()
                  && Places.isIn(entries, id)
                  && Places.position(entries) == position);
            });
  }

  /** The size of the largest row that it has completed. */
  public int largestRow() {
    return largestRow;
  }
}
