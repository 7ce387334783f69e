package dev.sluice.sql;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Acknowledgement;
import dev.sluice.deliver.Chunk;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.Window;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/**
 * A table in a DuckDB file. A window's rows and its cursor, which is kept in {@code
 * _sluice.cursors}, commit in one transaction. For one thread.
 */
public final class DuckDbSink implements TableSink {
  private final Path file;
  private final DuckDBConnection connection;
  private final DuckDbTable target;

  private DuckDbSink(Path file, DuckDBConnection connection, TableIdentifier table) {
    this.file = file;
    this.connection = connection;
    this.target = new DuckDbTable(connection, table.namespace().toString(), table.name());
  }

  /**
   * Opens the file, creating it if need be. The table's namespace becomes the schema.
   *
   * @param memory DuckDB's own limit, which is outside the Java heap
   */
  public static DuckDbSink open(Path file, TableIdentifier table, ByteSize memory) {
    Path path = file.toAbsolutePath();
    Properties settings = new Properties();
    settings.setProperty("memory_limit", memory.bytes() + "B");
    settings.setProperty("threads", "1");
    settings.setProperty("temp_directory", path + ".tmp");
    settings.setProperty("autoinstall_known_extensions", "false");
    return Failures.explaining(
        () -> {
          Files.createDirectories(LocalFiles.parent(path));
          try (Closer undo = new Closer()) {
            // Attached, because a JDBC URL gives meaning to characters that a path may hold.
            DuckDBConnection connection =
                undo.add((DuckDBConnection) new DuckDBDriver().connect("jdbc:duckdb:", settings));
            DuckDbSink sink = new DuckDbSink(path, connection, table);
            sink.target.attach(path);
            undo.transfer();
            return sink;
          } catch (SQLException e) {
            throw failure(path, e);
          }
        });
  }

  @Override
  public Optional<Cursor> cursor() throws IOException {
    try {
      if (target.columns().isEmpty()) {
        return Optional.empty();
      }
      Optional<Cursor> cursor = target.readCursor();
      long rows = target.countRows();
      long expected = cursor.map(Cursor::rows).orElse(0L);
      if (rows != expected) {
        throw mismatch("has %d rows, but Sluice has delivered %d".formatted(rows, expected));
      }
      return cursor;
    } catch (SQLException e) {
      throw failure(file, e);
    }
  }

  @Override
  public WindowWriter begin(Window window) throws IOException {
    List<DuckDbColumn> columns = window.schema().columns().stream().map(DuckDbColumn::of).toList();
    try (Closer undo = new Closer()) {
      target.execute("BEGIN");
      Transaction transaction = undo.add(new Transaction(columns));
      if (!cursor().equals(window.from())) {
        throw new SluiceException(
            ErrorCode.TARGET_FAILED, "Another delivery has just moved " + target + ". Run again.");
      }
      target.createIfMissing(columns);
      List<String> wanted =
          columns.stream().map(column -> column.name() + " " + column.sqlType()).toList();
      if (!target.columns().equals(wanted)) {
        throw mismatch(
            "has the columns %s, but the table needs %s".formatted(target.columns(), wanted));
      }
      undo.transfer();
      return transaction;
    } catch (SQLException e) {
      throw failure(file, e);
    }
  }

  private SluiceException mismatch(String what) {
    return new SluiceException(
        ErrorCode.TARGET_MISMATCH,
        "%s in %s %s. Drop it to have everything sent again, or deliver to another file."
            .formatted(target, file, what));
  }

  private static SluiceException failure(Path file, SQLException error) {
    String reason = String.valueOf(error.getMessage()).lines().findFirst().orElse("");
    if (reason.contains("No space left")) {
      return Failures.explain(error);
    } else if (reason.contains("Out of Memory") || reason.contains("failed to pin block")) {
      return new SluiceException(
          ErrorCode.BUDGET_TOO_SMALL,
          "DuckDB ran out of memory. Nothing was delivered. Raise --memory.",
          error);
    }
    String cure =
        reason.contains("lock")
            ? "Close the program that has the file open, and run again."
            : "Running again is safe.";
    return new SluiceException(
        ErrorCode.TARGET_FAILED,
        "DuckDB failed on %s: %s. %s".formatted(file, reason, cure),
        error);
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw failure(file, e);
    }
  }

  private final class Transaction implements WindowWriter {
    private final List<DuckDbColumn> columns;
    private boolean open = true;

    Transaction(List<DuckDbColumn> columns) {
      this.columns = columns;
    }

    @Override
    public long send(Chunk chunk) throws IOException {
      long count = 0;
      try (DuckDBAppender appender = target.newAppender();
          CloseableIterable<Record> rows = chunk.rows()) {
        for (Record row : rows) {
          appender.beginRow();
          for (int i = 0; i < columns.size(); i++) {
            columns.get(i).append(appender, row.get(i));
          }
          appender.endRow();
          count++;
        }
        // Closing would flush too, but keep quiet about a failure.
        appender.flush();
      } catch (SQLException e) {
        throw failure(file, e);
      }
      return count;
    }

    @Override
    public void commit(Acknowledgement acknowledgement) {
      try {
        long rows = target.countRows();
        if (rows != acknowledgement.cursor().rows()) {
          throw new SQLException(
              "the table holds %d rows, not %d".formatted(rows, acknowledgement.cursor().rows()));
        }
        target.writeCursor(acknowledgement.cursor());
        // A commit that fails has ended the transaction too.
        open = false;
        target.execute("COMMIT");
      } catch (SQLException e) {
        throw failure(file, e);
      }
    }

    @Override
    public void close() {
      try {
        if (open) {
          open = false;
          target.execute("ROLLBACK");
        }
      } catch (SQLException e) {
        throw failure(file, e);
      }
    }
  }
}
