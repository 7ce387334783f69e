package dev.sluice.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The Spark process. It runs each line of its input as a statement on a Sluice warehouse, and
 * prints the first column of each row, then {@link #DONE}. A statement that fails ends it.
 */
public final class SparkMain {
  static final String DONE = "-- done";

  private SparkMain() {}

  public static void main(String[] args) throws IOException {
    Path warehouse = Path.of(args[0]);
    PrintStream replies = new PrintStream(System.out, true, UTF_8);
    System.setOut(System.err);
    try (SparkSession spark = start(warehouse);
        BufferedReader statements = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String line = statements.readLine(); line != null; line = statements.readLine()) {
        for (Row row : spark.sql(line).collectAsList()) {
          replies.println(row.get(0));
        }
        replies.println(DONE);
      }
    }
  }

  private static SparkSession start(Path warehouse) {
    return SparkSession.builder()
        .master("local[2]")
        .config("spark.log.level", "WARN")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "UTC")
        .config(
            "spark.sql.extensions",
            "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
        .config("spark.sql.defaultCatalog", "sluice")
        .config("spark.sql.catalog.sluice", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.sluice.type", "jdbc")
        .config("spark.sql.catalog.sluice.uri", "jdbc:sqlite:" + warehouse.resolve("catalog.db"))
        .config("spark.sql.catalog.sluice.warehouse", warehouse.toString())
        .config("spark.sql.catalog.sluice.cache-enabled", "false")
        .getOrCreate();
  }
}
