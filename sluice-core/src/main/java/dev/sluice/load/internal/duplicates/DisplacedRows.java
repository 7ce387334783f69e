package dev.sluice.load.internal.duplicates;

import dev.sluice.internal.io.Bytes;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.lake.internal.TableReader;
import dev.sluice.load.internal.plan.RowIds;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.iceberg.TableScan;

/** Turns the ids of displaced rows into position deletes. */
public final class DisplacedRows {
  private DisplacedRows() {}

  /** The scan is the one whose files were numbered. It is planned again rather than kept. */
  public static void delete(
      TableScan scan, ExternalSorter displaced, ExistingRows files, PositionDeletes deletes)
      throws IOException {
    try (ExternalSorter.EntryIterator ids = displaced.newIterator()) {
      long expected = 0;
      while (ids.next()) {
        expected++;
      }
      if (expected == 0) {
        return;
      }
      TableReader.forEachFile(
          scan,
          1,
          file -> {
            int number = files.number(file.file().location());
            if (ids.seek(RowIds.toKey(RowIds.ofExisting(number, 0)))
                && RowIds.file(id(ids)) == number) {
              deletes.delete(file, position -> positions(ids, number, position));
            }
          });
      deletes.finish();
      if (deletes.rows() != expected) {
        throw new IllegalStateException(
            "Deleted " + deletes.rows() + " of " + expected + " displaced rows");
      }
    }
  }

  private static long positions(ExternalSorter.EntryIterator ids, int file, LongConsumer position)
      throws IOException {
    long count = 0;
    do {
      position.accept(RowIds.line(id(ids)));
      count++;
    } while (ids.next() && RowIds.file(id(ids)) == file);
    return count;
  }

  private static long id(ExternalSorter.EntryIterator ids) {
    return Bytes.readLongBig(ids.key().array(), ids.key().offset());
  }
}
