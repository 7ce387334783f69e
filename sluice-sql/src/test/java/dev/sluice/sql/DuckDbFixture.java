package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.lake.Lake;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.Loader;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import org.apache.iceberg.catalog.TableIdentifier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A lake, a DuckDB file, and deliveries from one to the other. */
abstract class DuckDbFixture {
  @TempDir Path folder;
  Lake lake;
  Path database;
  ByteSize memory = ByteSize.mebibytes(256);
  int threads = 2;
  TableIdentifier name = TableIdentifier.of("shop", "orders");

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("warehouse"));
    // Named as the schema is, which DuckDB finds ambiguous unless names are written in full.
    database = folder.resolve("shop.duckdb");
  }

  @AfterEach
  void close() {
    lake.close();
  }

  Resources resources() {
    return new Resources(MemoryBudget.of(ByteSize.mebibytes(32)), threads, folder.resolve("spill"));
  }

  Deliverer deliverer() {
    return new Deliverer(lake, resources(), folder.resolve("state"));
  }

  DuckDbSink sink() {
    return DuckDbSink.of(database, name, memory).withRowsPerThread(1);
  }

  void load(String csv, UnaryOperator<LoadRequest.Builder> options) {
    LoadRequest.Builder request =
        LoadRequest.into(name).input(new ByteArrayInputStream(csv.getBytes(UTF_8)));
    new Loader(lake, resources()).load(options.apply(request).build(), Progress.NONE);
  }

  void load(String csv) {
    load(csv, request -> request);
  }

  void loadById(String csv) {
    load(csv, request -> request.key(List.of("id")));
  }

  long deliver(DeliveryOptions.Builder options) {
    return deliverer().deliver(name, sink(), options.build(), Progress.NONE).rows();
  }

  long deliver() {
    return deliver(DeliveryOptions.builder());
  }

  long reload() {
    return deliver(DeliveryOptions.builder().fullReload(true));
  }

  static void assertStops(ThrowingCallable action, ErrorCode code, String... words) {
    assertThatThrownBy(action)
        .hasMessageContainingAll(words)
        .isInstanceOfSatisfying(
            SluiceException.class, error -> assertThat(error.code()).isEqualTo(code));
  }

  /** Each row's values, with a bar between them. */
  List<String> sql(String sql) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      statement.execute("ATTACH '" + database.toString().replace("'", "''") + "' AS d; USE d");
      if (statement.execute(sql)) {
        for (ResultSet result = statement.getResultSet(); result.next(); ) {
          StringJoiner row = new StringJoiner("|");
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            row.add(result.getString(i));
          }
          rows.add(row.toString());
        }
      }
    }
    return rows;
  }

  List<String> rows() throws SQLException {
    return sql("FROM shop.orders ORDER BY id");
  }

  List<String> columns() throws SQLException {
    return sql("SELECT column_name || ' ' || column_type FROM (DESCRIBE shop.orders)");
  }
}
