package dev.sluice.capture.internal.postgres;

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

/** A connection whose behaviour does not depend on the defaults of the server, database or user. */
final class Session implements AutoCloseable {
  /** A table that is busy is tried again later, so that it holds up no other. */
  static final String SHORT_LOCK_WAITS = "SET lock_timeout = '250ms'";

  private static final String BEHAVIOUR =
      """
      SET standard_conforming_strings = on; SET row_security = off; SET synchronous_commit = local;
      SET default_transaction_read_only = off; SET default_transaction_isolation = 'read committed'; SET jit = off

      """;

  private final Connection connection;

  /** Reads one row of a result. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  Session(Address address) throws SQLException {
    connection = address.connect(Map.of());
    try {
      execute(SHORT_LOCK_WAITS + ";" + BEHAVIOUR);
    } catch (SQLException e) {
      try (connection) {
        throw e;
      }
    }
  }

  static String name(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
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

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  /** Until the transaction ends, every query sees what the first one sees. */
  void beginSnapshot() throws SQLException {
    execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  }

  <T> List<T> list(String sql, Row<T> reader, Object... parameters) throws SQLException {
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
  List<List<@Nullable Object>> rowsOfAll(String queries) throws SQLException {
    List<List<@Nullable Object>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      for (boolean more = statement.execute(queries); more; more = statement.getMoreResults()) {
        ResultSet result = statement.getResultSet();
        while (result.next()) {
          List<@Nullable Object> row = new ArrayList<>();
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

  /** Unlike a cursor, this holds one row at a time, however wide the rows are. */
  CopyOut copy(String query) throws SQLException {
    return connection
        .unwrap(PGConnection.class)
        .getCopyAPI()
        .copyOut("COPY (" + query + ") TO STDOUT");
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
    connection.close();
  }
}
