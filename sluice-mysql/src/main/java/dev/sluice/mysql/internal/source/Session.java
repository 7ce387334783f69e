package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Reading;
import dev.sluice.mysql.internal.MySqlLogin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** A connection with settings under which SQL and values mean the same on every server. */
final class Session implements Queries, AutoCloseable {
  static final int NO_SUCH_TABLE = 1146;
  static final int NO_SUCH_DATABASE = 1049;
  static final int LOCK_TIMEOUT = 1205;

  private final Connection connection;
  private final boolean mariaDb;

  Session(MySqlLogin login) throws SQLException {
    this.connection = login.connect(new Driver());
    try {
      this.mariaDb = rows("SELECT VERSION()").get(0).text(0).contains("MariaDB");
      execute(
          "SET sql_mode = '', time_zone = '+00:00', sql_quote_show_create = 1, sql_select_limit ="
              + " 18446744073709551615, autocommit = 1, lock_wait_timeout = 1,"
              + " innodb_lock_wait_timeout = 1, wait_timeout = 2147483, net_write_timeout = 86400, "
              + (mariaDb ? "max_statement_time = 0" : "max_execution_time = 0"));
      execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  public boolean isMariaDb() {
    return mariaDb;
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  /** Gives the first columns of each row. If it is told to stop, it closes the connection. */
  void forEach(String sql, int columns, Reading.Rows rows) throws SQLException {
    RawQuery query = new RawQuery(sql, columns, rows);
    try {
      connection.unwrap(org.mariadb.jdbc.Connection.class).getClient().execute(query, false);
    } catch (SQLException | RuntimeException | Error e) {
      abort();
      if (!query.wasStopped()) {
        throw e;
      }
    }
  }

  boolean isClosed() throws SQLException {
    return connection.isClosed();
  }

  @Override
  public List<Row> rows(String sql, String... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setString(i + 1, parameters[i]);
      }
      List<Row> rows = new ArrayList<>();
      try (ResultSet result = statement.executeQuery()) {
        while (result.next()) {
          List<@Nullable String> values = new ArrayList<>();
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            values.add(result.getString(i));
          }
          rows.add(new Row(values));
        }
      }
      return rows;
    }
  }

  /** Closes without reading the rest of a result, which may be a whole table. */
  void abort() throws SQLException {
    connection.abort(Runnable::run);
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
