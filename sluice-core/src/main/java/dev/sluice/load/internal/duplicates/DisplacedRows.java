package dev.sluice.load.internal.duplicates;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.io.Workers;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;

/** Turns the ids of displaced rows into position deletes, a data file to a thread. */
public final class DisplacedRows {
  /** The share of the memory that {@link PositionDeletes} gets, in percent. */
  public static final int MEMORY_SHARE = 25;

  private final ExternalSorter displaced;
  private final ExistingRows files;
  private final LoadMemory memory;
  private final Progress progress;

  public DisplacedRows(
      ExternalSorter displaced, ExistingRows files, LoadMemory memory, Progress progress) {
    this.displaced = displaced;
    this.files = files;
    this.memory = memory;
    this.progress = progress;
  }

  /** The scan is the one whose files were numbered. It is planned again rather than kept. */
  public void delete(TableScan scan, PositionDeletes deletes) throws IOException {
    long expected = Losers.count(displaced);
    if (expected == 0) {
      return;
    }
    progress.stage("delete", expected, Progress.Unit.ROWS);
    try (MemoryBudget.Reservation reserved =
            memory.reserve(memory.percent(MEMORY_SHARE), "deleting displaced rows");
        CloseableIterable<FileScanTask> planned = scan.planFiles()) {
      Workers.Shared<FileScanTask> tasks = new Workers.Shared<>(planned.iterator());
      Workers.run("delete", memory.threads(), () -> work(tasks, deletes));
      deletes.finish();
    }
    if (deletes.rows() != expected) {
      throw new IllegalStateException(
          "Deleted " + deletes.rows() + " of " + expected + " displaced rows");
    }
  }

  private void work(Workers.Shared<FileScanTask> tasks, PositionDeletes deletes)
      throws IOException {
    try (ExternalSorter.EntryIterator ids = displaced.newIterator();
        PositionDeletes.Writer writer = deletes.newWriter(memory.threads())) {
      for (FileScanTask file = tasks.next(); file != null; file = tasks.next()) {
        int number = files.number(file.file().location());
        if (ids.seek(RowIds.toKey(RowIds.ofExisting(number, 0)))
            && RowIds.file(RowIds.ofKey(ids.key())) == number) {
          writer.delete(file, position -> positions(ids, number, position));
        }
      }
    }
  }

  private void positions(ExternalSorter.EntryIterator ids, int file, LongConsumer position)
      throws IOException {
    long count = 0;
    do {
      position.accept(RowIds.line(RowIds.ofKey(ids.key())));
      count++;
    } while (ids.next() && RowIds.file(RowIds.ofKey(ids.key())) == file);
    progress.advance(count);
  }
}
