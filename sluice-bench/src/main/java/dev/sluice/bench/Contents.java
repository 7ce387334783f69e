package dev.sluice.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a folder of Parquet files holds, according to DuckDB.
 *
 * @param key the key's columns, with commas between them
 * @param types of the columns, in their order
 * @param hash the sum of a hash of every column of every row
 */
record Contents(String key, Map<String, String> types, long rows, long keys, String hash) {
  static Contents of(Path folder, String key) throws SQLException {
    return of(folder, key, types(folder));
  }

  /**
   * Reads another folder with the types that this one has, since two programs may infer different
   * ones: a decimal and a double, say.
   */
  Contents sameOf(Path folder) throws SQLException {
    Workbench.check(List.copyOf(types(folder).keySet()), List.copyOf(types.keySet()));
    return of(folder, key, types);
  }

  private static Contents of(Path folder, String key, Map<String, String> types)
      throws SQLException {
    String values =
        types.entrySet().stream()
            .map(column -> "\"%s\"::%s".formatted(column.getKey(), column.getValue()))
            .collect(Collectors.joining(", "));
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement();
        ResultSet result =
            sql.executeQuery(
                "SELECT count(*), count(DISTINCT (%s)), sum(hash(%s)) FROM %s"
                    .formatted(key, values, files(folder)))) {
      result.next();
      return new Contents(key, types, result.getLong(1), result.getLong(2), result.getString(3));
    }
  }

  private static Map<String, String> types(Path folder) throws SQLException {
    Map<String, String> types = new LinkedHashMap<>();
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement();
        ResultSet columns = sql.executeQuery("DESCRIBE FROM " + files(folder))) {
      while (columns.next()) {
        types.put(columns.getString("column_name"), columns.getString("column_type"));
      }
    }
    return types;
  }

  static String files(Path folder) {
    return "read_parquet(%s, hive_partitioning = false)"
        .formatted(DuckDbPeer.literal(folder + "/**/*.parquet"));
  }

  static long bytes(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> file.toString().endsWith(".parquet"))
          .mapToLong(file -> file.toFile().length())
          .sum();
    }
  }
}
