package dev.sluice.bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The peer, in a process of its own: the last row for each key, as zstd Parquet by month. */
public final class DuckDbPeer {
  /** The columns whose types neither program is left to infer. */
  static final Map<String, String> TYPES =
      new TreeMap<>(
          Map.of(
              "l_linenumber",
              "int",
              "l_quantity",
              "decimal(12,2)",
              "l_extendedprice",
              "decimal(12,2)",
              "l_discount",
              "decimal(12,2)",
              "l_tax",
              "decimal(12,2)"));

  private DuckDbPeer() {}

  /** Takes the CSV file, the output folder and the memory limit. */
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement()) {
      sql.execute("SET memory_limit = " + literal(arguments[2]));
      sql.execute("SET threads = " + Runtime.getRuntime().availableProcessors());
      sql.execute("SET temp_directory = " + literal(arguments[1] + ".tmp"));
      sql.execute("CREATE TABLE items AS FROM " + readCsv(arguments[0]));
      sql.execute(
          "DELETE FROM items WHERE rowid NOT IN (SELECT max(rowid) FROM items GROUP BY l_orderkey,"
              + " l_linenumber)");
      sql.execute(
          "COPY (SELECT *, date_trunc('month', l_shipdate)::DATE AS month FROM items) TO "
              + literal(arguments[1])
              + " (FORMAT parquet, COMPRESSION zstd, PARTITION_BY (month), OVERWRITE)");
    }
  }

  private static String readCsv(String file) {
    String types =
        TYPES.entrySet().stream()
            .map(column -> literal(column.getKey()) + ": " + literal(column.getValue()))
            .collect(Collectors.joining(", "));
    return "read_csv(" + literal(file) + ", header = true, types = {" + types + "})";
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
