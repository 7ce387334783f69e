package dev.sluice.cli.internal.launch;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.Task;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * Starts the slowest libraries on a second thread, while the first reads the arguments. They come
 * in the order in which a command needs them.
 *
 * <p>Two threads can deadlock in classes whose initializers need each other. So only classes that
 * their libraries' users first reach from many threads at once belong here.
 */
public final class Preloading {
  /** The launcher sets this where it pays, and where an early exit could leave no file behind. */
  static final String WANTED = "sluice.preload";

  private static final List<String> CLASSES =
      List.of(
          "org.apache.iceberg.util.JsonUtil",
          "org.apache.parquet.hadoop.metadata.ParquetMetadata",
          "org.apache.parquet.format.converter.ParquetMetadataConverter",
          "org.apache.avro.Schema");

  private Preloading() {}

  public static void start() {
    if (Boolean.getBoolean(WANTED)) {
      Task.spawn("preload", Preloading::load);
    }
  }

  private static void load() {
    try {
      DriverManager.getConnection("jdbc:sqlite::memory:").close();
      Json.write(Map.of("id", UUID.randomUUID().toString()));
      for (String name : CLASSES) {
        Class.forName(name);
      }
    } catch (SQLException | ClassNotFoundException | LinkageError e) {
      LoggerFactory.getLogger(Preloading.class).info("A library could not be loaded early", e);
    }
  }
}
