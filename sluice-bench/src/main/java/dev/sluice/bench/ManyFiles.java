package dev.sluice.bench;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.PropertyUtil;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/**
 * Reads a table for which Iceberg's reader, at milliseconds a file, is too slow. Iceberg says which
 * files count and which deletes go with each, and DuckDB reads them.
 */
final class ManyFiles {
  private static final int LEAST_FILES = 10_000;

  private static final String ROWS =
      """
      SELECT %s
      FROM read_parquet(getvariable('data'), filename = true, file_row_number = true, hive_partitioning = false) d
      JOIN (SELECT data FROM files WHERE deletes = '') f ON path(f.data) = d.filename
      ANTI JOIN deleted ON deleted.file_path = f.data AND deleted.pos = d.file_row_number\
      """;

  private static final String DELETED =
      """
      INSERT INTO deleted SELECT file_path, pos
      FROM read_parquet(getvariable('deletes'), filename = true, hive_partitioning = false) d
      JOIN files ON path(files.deletes) = d.filename AND files.data = d.file_path\
      """;

  private ManyFiles() {}

  /** DuckDB cannot read the deletion vectors of format 3. */
  static boolean suits(Table table) {
    return TableUtil.formatVersion(table) == 2
        && table.currentSnapshot() != null
        && PropertyUtil.propertyAsLong(table.currentSnapshot().summary(), "total-data-files", 0)
            >= LEAST_FILES;
  }

  static Totals totals(Table table, List<String> columns) throws IOException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement()) {
      sql.execute("CREATE MACRO path(location) AS regexp_replace(location, '^file:/+', '/')");
      sql.execute("CREATE TABLE files (data VARCHAR, deletes VARCHAR)");
      sql.execute("CREATE TABLE deleted (file_path VARCHAR, pos BIGINT)");
      boolean hasDeletes = listFiles(table, connection.unwrap(DuckDBConnection.class));
      for (String kind : List.of("data", "deletes")) {
        sql.execute(
            "SET VARIABLE %1$s = (SELECT list(DISTINCT path(%1$s)) FROM files WHERE %1$s <> '')"
                .formatted(kind));
      }
      if (hasDeletes) {
        sql.execute(DELETED);
      }
      return totals(sql, columns);
    } catch (SQLException e) {
      throw new IOException("DuckDB could not read " + table.name(), e);
    }
  }

  private static boolean listFiles(Table table, DuckDBConnection connection)
      throws IOException, SQLException {
    boolean hasDeletes = false;
    try (DuckDBAppender files = connection.createAppender("files");
        CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        files.beginRow().append(task.file().location()).append("").endRow();
        for (DeleteFile deletes : task.deletes()) {
          files.beginRow().append(task.file().location()).append(deletes.location()).endRow();
          hasDeletes = true;
        }
      }
    }
    return hasDeletes;
  }

  private static Totals totals(Statement sql, List<String> columns) throws SQLException {
    String asText =
        columns.stream().map(name -> "d." + name + "::VARCHAR").collect(Collectors.joining(", "));
    Totals totals = Totals.NONE;
    try (ResultSet rows = sql.executeQuery(ROWS.formatted(asText))) {
      while (rows.next()) {
        List<String> values = new ArrayList<>();
        for (int column = 1; column <= columns.size(); column++) {
          values.add(rows.getString(column));
        }
        totals = totals.plus(Totals.ofRow(values));
      }
    }
    return totals;
  }
}
