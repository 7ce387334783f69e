package dev.sluice.deliver;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.TableReader;
import java.io.IOException;
import java.util.Optional;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;

/** Brings sinks up to date with the tables of a lake. */
public final class Deliverer {
  private final Lake lake;

  private record Result(Optional<Cursor> from, Cursor to, long rows, long chunks)
      implements DeliveryResult {}

  public Deliverer(Lake lake) {
    this.lake = requireNonNull(lake, "lake");
  }

  /**
   * Sends what the sink does not have yet, as one window. After a failure or a kill it is safe to
   * call again.
   *
   * @throws SluiceException for every failure and refusal
   */
  public DeliveryResult deliver(TableIdentifier name, TableSink sink, Progress progress) {
    return Failures.explaining(
        () -> {
          // In this order, the cursor cannot be ahead of the table that is read.
          Optional<Cursor> from = sink.cursor();
          AppendWindow window = AppendWindow.plan(lake.table(name), from);
          return window.isUpToDate()
              ? new Result(from, from.orElseThrow(), 0, 0)
              : send(window, sink, progress);
        });
  }

  private static Result send(AppendWindow window, TableSink sink, Progress progress)
      throws IOException {
    progress.stage("deliver", window.expectedRows(), Progress.Unit.ROWS);
    TableReader reader = new TableReader(window.table());
    long rows = 0;
    long chunks = 0;
    try (TableSink.WindowWriter writer = sink.begin(window);
        CloseableIterable<FileScanTask> files = window.files()) {
      for (FileScanTask file : files) {
        FileChunk chunk = new FileChunk(chunks++, () -> reader.rows(file, window.schema()));
        long accepted = writer.send(chunk);
        if (!chunk.hasExactly(accepted)) {
          throw new SluiceException(
              ErrorCode.TARGET_FAILED,
              "The target accepted %d rows of %s, which is not all of them. The cursor has not moved."
                  .formatted(accepted, file.file().location()));
        }
        rows += accepted;
        progress.advance(file.file().recordCount());
      }
      Cursor next = Cursor.after(window.from().orElse(null), window.table(), rows);
      writer.commit(new Acknowledgement(next));
      return new Result(window.from(), next, rows, chunks);
    }
  }
}
