package dev.sluice.sql;

import dev.sluice.ByteSize;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.connector.Errors;
import dev.sluice.connector.WriteBehind;
import dev.sluice.deliver.Window;
import dev.sluice.deliver.Windows;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBDataChunkWriter;
import org.duckdb.DuckDBTableFunction;
import org.duckdb.DuckDBTableFunctionBindInfo;
import org.duckdb.DuckDBTableFunctionCallInfo;
import org.duckdb.DuckDBTableFunctionInitInfo;
import org.jspecify.annotations.Nullable;

/**
 * Fills an empty table with one INSERT, which lasts for the whole window. Its source is a function
 * that takes batches of rows from a queue, so DuckDB builds and compresses row groups on several
 * threads, where an appender has one. The connection can do nothing else until it is finished.
 */
final class ParallelInsert implements Closeable {
  /** Four row groups. The unfilled last one of each thread is compressed again, by one thread. */
  static final long ROWS_PER_THREAD = 4 * DuckDbTable.ROW_GROUP;

  /** The size of DuckDB's vectors. */
  private static final int BATCH_ROWS = 2048;

  private static final int MOST_BATCH_BYTES = 1 << 20;

  /** Generous for one column of the row group that each of DuckDB's threads holds. */
  private static final long COLUMN_BYTES = 4 << 20;

  /** A thread that waits for the queue looks this often whether the other side has ended. */
  private static final int WAIT_MILLIS = 10;

  private final DuckDbConnection connection;
  private final List<DuckDbCarrier> columns;
  private final int threads;
  private final int batchBytes;
  private final BlockingQueue<Batch> queue;
  private final WriteBehind inserting = new WriteBehind();
  private volatile State state = State.OPEN;
  private volatile @Nullable Throwable failure;

  private enum State {
    OPEN,
    FINISHED,
    ABANDONED
  }

  /** Rows side by side, and where each starts. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Batch(Buffer cells, int[] starts) {}

  /** How many threads DuckDB has room and rows for. One if the window needs an appender. */
  static int threadsFor(Window window, ByteSize memory, long rowsPerThread) {
    List<NestedField> fields = window.schema().columns();
    // The driver never forgets a function, so the many later windows must not make one each.
    if (!Windows.startsEmpty(window)
        || !fields.stream().allMatch(field -> field.type().isPrimitiveType())) {
      return 1;
    }
    long room = memory.bytes() / COLUMN_BYTES / fields.size();
    long busy = window.addedRows() / rowsPerThread;
    return (int) Math.max(1, Math.min(window.threads(), Math.min(room, busy)));
  }

  /** The table has just the window's columns. */
  ParallelInsert(DuckDbTable table, Window window, int threads) throws IOException {
    this.connection = table.connection();
    this.columns =
        window.schema().columns().stream().map(field -> new DuckDbCarrier(field.type())).toList();
    this.threads = threads;
    // A thread has a batch at either end of the queue and one in it, each in twice its size at
    // most.
    this.batchBytes =
        (int) Math.min(MOST_BATCH_BYTES, window.sinkMemory().bytes() / (6L * threads));
    this.queue = new ArrayBlockingQueue<>(threads);
    String function = connection.register(new Source());
    String values =
        IntStream.range(0, columns.size())
            .mapToObj(i -> columns.get(i).restored("c" + i))
            .collect(Collectors.joining(", "));
    connection.useThreads(threads);
    inserting.start(
        () -> {
          try {
            connection.execute(
                "INSERT INTO %s SELECT %s FROM %s()"
                    .formatted(table.qualifiedName(), values, function));
          } catch (RuntimeException | Error e) {
            failure = e;
          }
        });
  }

  int threads() {
    return threads;
  }

  /** Gathers one thread's rows. */
  final class Writer {
    private final int[] starts = new int[BATCH_ROWS];
    private Buffer cells = new Buffer(0);
    private int rows;

    void add(RowView row) throws IOException {
      starts[rows++] = cells.size();
      row.addCells(cells);
      if (rows == BATCH_ROWS || cells.size() >= batchBytes) {
        flush();
      }
    }

    void flush() throws IOException {
      Batch batch = new Batch(cells, Arrays.copyOf(starts, rows));
      try {
        while (rows > 0 && !queue.offer(batch, WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
          throwFailure();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("Interrupted");
      }
      cells = new Buffer(Math.min(batchBytes, cells.size() + cells.size() / 8));
      rows = 0;
    }
  }

  private void throwFailure() {
    Throwable failed = failure;
    if (failed != null) {
      throw Errors.explain(failed);
    }
  }

  /** Waits until the table has every row that was flushed. */
  void finish() throws IOException {
    state = State.FINISHED;
    inserting.await();
    throwFailure();
    connection.useThreads(1);
  }

  /** Ends the statement, if it still runs. The transaction can then only be rolled back. */
  @Override
  public void close() throws IOException {
    state = State.ABANDONED;
    inserting.await();
    queue.clear();
  }

  /** DuckDB calls it on its own threads. It has no state of theirs. */
  private final class Source implements DuckDBTableFunction<Boolean, Boolean, Boolean> {
    @Override
    public Boolean bind(DuckDBTableFunctionBindInfo result) throws SQLException {
      for (int i = 0; i < columns.size(); i++) {
        columns.get(i).declare("c" + i, result);
      }
      return true;
    }

    @Override
    public Boolean init(DuckDBTableFunctionInitInfo scan) {
      scan.setMaxThreads(threads);
      return true;
    }

    @Override
    public long apply(DuckDBTableFunctionCallInfo call, DuckDBDataChunkWriter out)
        throws InterruptedException {
      Batch batch = take();
      if (batch == null) {
        return 0;
      }
      byte[] data = batch.cells.array();
      int[] cells = batch.starts;
      for (int column = 0; column < columns.size(); column++) {
        columns.get(column).write(data, cells, out.vector(column));
        for (int row = 0; row < cells.length; row++) {
          cells[row] = Cells.end(data, cells[row]);
        }
      }
      return cells.length;
    }

    /** Null at the end. */
    private @Nullable Batch take() throws InterruptedException {
      Batch batch = null;
      while (batch == null && state == State.OPEN) {
        batch = queue.poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
      }
      if (state == State.ABANDONED) {
        throw new IllegalStateException("The window was given up");
      }
      return batch != null ? batch : queue.poll();
    }
  }
}
