package dev.sluice.mysql.internal;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlType;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends rows by {@code LOAD DATA LOCAL}, on which a server spends far less than on {@code INSERT}.
 *
 * <p>That statement turns errors into warnings: it skips duplicates, and cuts values to fit. So one
 * with any warning, or with another count, is taken back. The caller then inserts the same rows,
 * and the server refuses or accepts them as it always would.
 */
final class LocalLoads {
  /**
   * Reads the tuples of an {@code INSERT}, as {@link SqlText} writes them. No file has the name.
   */
  private static final String LOAD =
      "LOAD DATA LOCAL INFILE '/dev/null/sluice' INTO TABLE %s CHARACTER SET utf8mb4 FIELDS"
          + " TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\\'' ESCAPED BY '\\\\' LINES STARTING BY"
          + " '(' TERMINATED BY ')' (%s)";

  private final MySqlConnection connection;
  private boolean enabled;

  /** Only MariaDB is known to keep the statement within a transaction. Older TiDB commits it. */
  LocalLoads(MySqlConnection connection, boolean driverTakesStreams) throws IOException {
    this.connection = connection;
    this.enabled =
        driverTakesStreams
            && !connection
                .query("SELECT 1 FROM DUAL WHERE VERSION() LIKE '%MariaDB%' AND @@local_infile")
                .isEmpty();
    if (enabled) {
      // Either setting could hide a warning.
      connection.execute("SET SESSION sql_notes = 1, max_error_count = 64");
    }
  }

  /** Null if a column's literals would mean something else as text: bytes, bits, or the year 0. */
  static @Nullable String statement(ServerTable table, List<SqlColumn> columns) {
    boolean sameAsText =
        columns.stream()
            .allMatch(
                column ->
                    SqlText.isWrittenAsText(SqlText.cellType(column))
                        && column.type().family() != SqlType.Family.BIT
                        && column.type().family() != SqlType.Family.YEAR);
    return sameAsText ? LOAD.formatted(table.quoted(), SqlText.names(columns)) : null;
  }

  /** Within a transaction, stores all of the tuples exactly, or returns false and stores none. */
  boolean store(String statement, Buffer tuples, int count) {
    if (!enabled) {
      return false;
    }
    connection.execute("SAVEPOINT sluice_rows");
    SluiceException failure = null;
    try {
      if (connection.runsCleanly(statement, tuples, count)) {
        return true;
      }
    } catch (SluiceException e) {
      // A proxy, or the caller's own settings of the driver, may forbid the statement.
      failure = e;
    }
    enabled = false;
    try {
      connection.execute("ROLLBACK TO SAVEPOINT sluice_rows");
    } catch (SluiceException e) {
      // The failure has ended the transaction, or the connection.
      throw requireNonNullElse(failure, e);
    }
    return false;
  }
}
