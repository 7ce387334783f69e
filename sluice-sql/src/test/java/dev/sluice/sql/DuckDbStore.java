package dev.sluice.sql;

import dev.sluice.ByteSize;
import dev.sluice.contract.Store;
import dev.sluice.deliver.TableSink;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;

record DuckDbStore(Path file) implements Store {
  /** Starting DuckDB costs far more than attaching a file, so the tests of a process share one. */
  private static Connection duckDb;

  private interface Work<T> {
    T run(Statement statement) throws SQLException;
  }

  private static synchronized <T> T attached(Path file, Work<T> work) {
    try {
      if (duckDb == null) {
        duckDb = DriverManager.getConnection("jdbc:duckdb:");
      }
      try (Statement attach = duckDb.createStatement()) {
        attach.execute("ATTACH '" + file.toString().replace("'", "''") + "' AS d; USE d");
        try (Statement statement = duckDb.createStatement()) {
          return work.run(statement);
        } finally {
          attach.execute("USE memory; DETACH d");
        }
      }
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public TableSink sink(String table) {
    return DuckDbSink.of(file, TableIdentifier.of("shop", table), ByteSize.mebibytes(128));
  }

  @Override
  public List<Map<String, String>> rows(String table) {
    return attached(file, statement -> rows(statement, table));
  }

  private static List<Map<String, String>> rows(Statement statement, String table)
      throws SQLException {
    List<String> columns = new ArrayList<>();
    try (ResultSet described = statement.executeQuery("DESCRIBE shop." + table)) {
      while (described.next()) {
        String form = described.getString(2).matches("(STRUCT|MAP).*|.*\\[]") ? "to_json" : "";
        columns.add("%s(\"%2$s\")::VARCHAR AS \"%2$s\"".formatted(form, described.getString(1)));
      }
    }
    List<Map<String, String>> rows = new ArrayList<>();
    try (ResultSet result =
        statement.executeQuery("SELECT " + String.join(", ", columns) + " FROM shop." + table)) {
      while (result.next()) {
        Map<String, String> row = new HashMap<>();
        for (int i = 1; i <= columns.size(); i++) {
          row.put(result.getMetaData().getColumnLabel(i), result.getString(i));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  @Override
  public void execute(String sql, String table) {
    attached(file, statement -> statement.execute(sql.formatted("shop." + table)));
  }

  @Override
  public void createKeyed(String table) {
    execute(
        "CREATE SCHEMA IF NOT EXISTS shop; CREATE TABLE %s (id BIGINT PRIMARY KEY, name VARCHAR)",
        table);
  }

  @Override
  public void dropCursors() {
    execute("DROP SCHEMA _sluice CASCADE", "");
  }

  // The file is attached only during a call.
  @Override
  public void close() {}
}
