package dev.sluice.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

  /**
   * What to read, and how to arrange it.
   *
   * @param source what follows {@code FROM}
   * @param key the key's columns, with commas between them
   * @param time the column whose month is the partition
   */
  record Task(String source, String key, String time) {
    static Task ofLineItems(Path file) {
      return new Task(read(file.toString()), Reference.KEY, "l_shipdate");
    }
  }

  private DuckDbPeer() {}

  /** Takes the parts of a {@link Task}, the output folder and the memory limit. */
  public static void main(String[] arguments) throws SQLException {
    Task task = new Task(arguments[0], arguments[1], arguments[2]);
    String output = arguments[3];
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement()) {
      sql.execute("SET memory_limit = " + literal(arguments[4]));
      sql.execute("SET threads = " + Runtime.getRuntime().availableProcessors());
      sql.execute("SET temp_directory = " + literal(output + ".tmp"));
      sql.execute("CREATE TABLE items AS FROM " + task.source());
      sql.execute(
          "DELETE FROM items WHERE rowid NOT IN (SELECT max(rowid) FROM items GROUP BY %s)"
              .formatted(task.key()));
      sql.execute(
          "COPY (SELECT *, date_trunc('month', %s)::DATE AS month FROM items) TO %s"
                  .formatted(task.time(), literal(output))
              + " (FORMAT parquet, COMPRESSION zstd, PARTITION_BY (month), OVERWRITE)");
    }
  }

  /** Writes the rows of CSV in another format, in their order, unless an earlier run has. */
  static Path convert(Path csv, String format) throws IOException, SQLException {
    Path file = csv.resolveSibling(csv.getFileName() + "." + format);
    if (!Files.exists(file)) {
      Path partial = csv.resolveSibling("partial." + format);
      try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
          Statement sql = connection.createStatement()) {
        sql.execute(
            "COPY (FROM %s) TO %s (FORMAT %s)"
                .formatted(readCsv(csv.toString()), literal(partial.toString()), format));
      }
      Files.move(partial, file);
    }
    return file;
  }

  private static String read(String file) {
    if (file.endsWith(".parquet")) {
      return "read_parquet(" + literal(file) + ")";
    } else if (!file.endsWith(".json")) {
      return readCsv(file);
    }
    // It takes all of the types or none, so it is given all and has nothing to infer.
    String columns =
        Reference.COLUMNS.types().entrySet().stream()
            .map(column -> literal(column.getKey()) + ": " + literal(column.getValue()))
            .collect(Collectors.joining(", "));
    return "read_json("
        + literal(file)
        + ", format = 'newline_delimited', columns = {"
        + columns
        + "})";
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
