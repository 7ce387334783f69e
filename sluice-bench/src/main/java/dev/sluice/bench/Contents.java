package dev.sluice.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.stream.Stream;

/**
 * What a folder of Parquet files holds, according to DuckDB.
 *
 * @param hash the sum of a hash of every column of every row
 */
record Contents(long rows, long keys, long repeats, String priceSum, String hash) {
  static Contents of(Path folder) throws SQLException {
    String query =
        """
        SELECT count(*), count(DISTINCT (l_orderkey, l_linenumber)), count(*) FILTER (l_comment LIKE 'v2 %'),
               sum(l_extendedprice), sum(hash(items))
        FROM read_parquet(?, hive_partitioning = false) items\
        """;
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        PreparedStatement statement = connection.prepareStatement(query)) {
      statement.setString(1, folder + "/**/*.parquet");
      try (ResultSet result = statement.executeQuery()) {
        result.next();
        return new Contents(
            result.getLong(1),
            result.getLong(2),
            result.getLong(3),
            result.getString(4),
            result.getString(5));
      }
    }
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
