package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.Oversized;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** A connection whose behaviour does not depend on the defaults of the server, database or user. */
final class Session implements AutoCloseable {
  private static final List<String> BEHAVIOUR =
      List.of(
          // A table that is busy is tried again later, so that it holds up no other.
          "lock_timeout = '250ms'",
          "standard_conforming_strings = on",
          "row_security = off",
          "synchronous_commit = local",
          "default_transaction_read_only = off",
          "default_transaction_isolation = 'read committed'",
          "jit = off");

  private final Backend backend;
  private final Connection connection;

  private interface Work<T> {
    T run() throws SQLException;
  }

  /** Reads one row of a result. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  Session(Address address) throws SQLException {
    backend = Backend.open(address, Map.of(), BEHAVIOUR);
    connection = backend.connection();
  }

  static String name(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  /** In the form that means the same to the driver and the server, whatever the settings. */
  static String literal(String text) {
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  /** Whether a statement failed because of DDL that is running, or has just run. */
  static boolean metDdl(SQLException failure) {
    return Set.of("55P03", "40P01", "42P01", "3F000")
        .contains(String.valueOf(failure.getSQLState()));
  }

  static List<String> texts(ResultSet row, String column) throws SQLException {
    Array array = row.getArray(column);
    return array == null ? List.of() : List.of((String[]) array.getArray());
  }

  /** The SQL must set nothing for longer than its transaction. */
  void execute(String sql) throws SQLException {
    withSettings(() -> send(sql));
  }

  private boolean send(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      return statement.execute(sql);
    }
  }

  /** Through a pooler the settings hold only in a transaction, so nothing runs outside one. */
  private <T> T withSettings(Work<T> work) throws SQLException {
    if (!backend.shared() || transaction() != TransactionState.IDLE) {
      return work.run();
    }
    send(backend.begin(backend.standby() ? "READ COMMITTED" : "READ COMMITTED READ WRITE"));
    try {
      return work.run();
    } finally {
      if (!isClosed() && transaction() != TransactionState.IDLE) {
        send(transaction() == TransactionState.OPEN ? "COMMIT" : "ROLLBACK");
      }
    }
  }

  private TransactionState transaction() throws SQLException {
    return connection.unwrap(BaseConnection.class).getTransactionState();
  }

  /** Until the transaction ends, every query sees what the first one sees. */
  void beginSnapshot() throws SQLException {
    send(backend.begin("REPEATABLE READ READ ONLY"));
  }

  <T> List<T> list(String sql, Row<T> reader, Object... parameters) throws SQLException {
    return withSettings(() -> query(sql, reader, parameters));
  }

  private <T> List<T> query(String sql, Row<T> reader, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      List<T> rows = new ArrayList<>();
      try (ResultSet result = statement.executeQuery()) {
        while (result.next()) {
          rows.add(reader.read(result));
        }
      }
      return rows;
    }
  }

  /** Runs several queries in one transaction and one round trip, and gives their rows as text. */
  List<List<@Nullable String>> rowsOfAll(String queries) throws SQLException {
    return withSettings(() -> queryAll(queries));
  }

  private List<List<@Nullable String>> queryAll(String queries) throws SQLException {
    List<List<@Nullable String>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      for (boolean more = statement.execute(queries); more; more = statement.getMoreResults()) {
        ResultSet result = statement.getResultSet();
        while (result.next()) {
          List<@Nullable String> row = new ArrayList<>();
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            row.add(result.getString(i));
          }
          rows.add(row);
        }
      }
    }
    return rows;
  }

  /** The one value of a query. */
  String text(String sql, Object... parameters) throws SQLException {
    return list(sql, row -> row.getString(1), parameters).get(0);
  }

  long number(String sql, Object... parameters) throws SQLException {
    return Long.parseLong(text(sql, parameters));
  }

  boolean holds(String sql, Object... parameters) throws SQLException {
    return list(sql, row -> row.getBoolean(1), parameters).contains(true);
  }

  /**
   * Only within a snapshot. Unlike a cursor, this holds one row at a time.
   *
   * @param key the columns, counted from zero, that are read however large their row is
   */
  CopyOut copy(String query, List<Integer> key, Oversized oversized) throws SQLException {
    backend.messages().expectCopy(key, oversized);
    return connection
        .unwrap(PGConnection.class)
        .getCopyAPI()
        .copyOut("COPY (" + query + ") TO STDOUT (FORMAT binary)");
  }

  /** As it was when the session began. */
  boolean isOnStandby() {
    return backend.standby();
  }

  int majorVersion() throws SQLException {
    return connection.getMetaData().getDatabaseMajorVersion();
  }

  boolean isClosed() throws SQLException {
    return connection.isClosed();
  }

  /** Hangs up without reading what the server is still sending. */
  void abort() throws SQLException {
    connection.abort(Runnable::run);
  }

  @Override
  public void close() throws SQLException {
    try (connection) {
      // A pooler would drop a server connection that is left in a transaction.
      if (backend.shared() && !isClosed() && transaction() != TransactionState.IDLE) {
        send("ROLLBACK");
      }
    }
  }
}
