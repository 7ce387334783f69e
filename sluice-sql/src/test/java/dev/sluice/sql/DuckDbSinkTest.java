package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryResult;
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
import java.util.function.UnaryOperator;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DuckDbSinkTest {
  @TempDir Path folder;
  private Lake lake;
  private Path database;
  private TableIdentifier table = TableIdentifier.of("shop", "orders");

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

  private void load(String csv, UnaryOperator<LoadRequest.Builder> options) {
    LoadRequest request =
        options
            .apply(LoadRequest.into(table).input(new ByteArrayInputStream(csv.getBytes(UTF_8))))
            .build();
    new Loader(
            lake,
            new Resources(MemoryBudget.of(ByteSize.mebibytes(16)), 1, folder.resolve("spill")))
        .load(request, Progress.NONE);
  }

  private void load(String csv) {
    load(csv, request -> request.partitionBy("id"));
  }

  private DeliveryResult deliver(Progress progress) {
    try (DuckDbSink sink = DuckDbSink.open(database, table, ByteSize.mebibytes(128))) {
      return new Deliverer(lake).deliver(table, sink, progress);
    }
  }

  private long deliver() {
    return deliver(Progress.NONE).rows();
  }

  private List<String> sql(String sql) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      statement.execute("ATTACH '" + database.toString().replace("'", "''") + "' AS d; USE d");
      if (statement.execute(sql)) {
        for (ResultSet result = statement.getResultSet(); result.next(); ) {
          rows.add(result.getString(1));
        }
      }
    }
    return rows;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          boolean|true|true
          int|-2147483648|-2147483648
          long|9223372036854775807|9223372036854775807
          float|0.1|0.1::FLOAT
          double|NaN|CAST('NaN' AS DOUBLE)
          decimal(4,2)|-99.99|-99.99
          decimal(9,2)|0.01|0.01
          decimal(18,0)|-999999999999999999|-999999999999999999
          decimal(38,10)|-9999999999999999999999999999.0000000001|-9999999999999999999999999999.0000000001
          date|0001-01-01|DATE '0001-01-01'
          time|23:59:59.999999|TIME '23:59:59.999999'
          timestamp|1969-12-31 23:59:59.999999|TIMESTAMP '1969-12-31 23:59:59.999999'
          timestamptz|2024-01-01 00:00:00.000001+02:00|TIMESTAMPTZ '2023-12-31 22:00:00.000001+00'
          timestamp_ns|1969-12-31 23:59:59.999999999|TIMESTAMP_NS '1969-12-31 23:59:59.999999999'
          timestamptz_ns|2024-01-01 02:00:00.000000001+02|TIMESTAMP_NS '2024-01-01 00:00:00.000000001'
          string|😀 and more than twelve bytes|concat(chr(128512), ' and more than twelve bytes')
          uuid|f79c3e09-677c-4bbd-a479-3f349cb785e7|UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
          fixed(2)|00ff|unhex('00ff')
          binary|00ff00|unhex('00ff00')
          """)
  void everyTypeArrivesExactly(String type, String text, String expected) throws SQLException {
    load("id,v\n1," + text + "\n2,\n", request -> request.schema("v " + type).formatVersion(3));
    deliver();
    assertThat(sql("SELECT v = (" + expected + ") FROM shop.orders ORDER BY id"))
        .containsExactly("true", null);
  }

  @Test
  void deliversEachRowOnce() throws SQLException {
    load("id\n1\n2\n");
    assertThat(deliver()).isEqualTo(2);
    assertThat(deliver()).isZero();
    load("id\n3\n");
    assertThat(deliver()).isEqualTo(1);
    assertThat(sql("SELECT id FROM shop.orders ORDER BY id")).containsExactly("1", "2", "3");
  }

  @Test
  void aFailureBetweenChunksLeavesNeitherRowsNorCursor() throws SQLException {
    Progress failing =
        new Progress() {
          @Override
          public void advance(long amount) {
            throw new IllegalStateException("after the first chunk");
          }
        };
    load("id\n1\n2\n");
    assertThatThrownBy(() -> deliver(failing)).hasMessageContaining("after the first chunk");
    assertThat(sql("SELECT table_name FROM duckdb_tables()")).isEmpty();
    deliver();
    List<String> cursor = sql("SELECT cursor FROM _sluice.cursors");
    load("id\n3\n4\n");
    assertThatThrownBy(() -> deliver(failing)).hasMessageContaining("after the first chunk");
    assertThat(sql("SELECT cursor FROM _sluice.cursors")).isEqualTo(cursor).hasSize(1);
    assertThat(deliver()).isEqualTo(2);
    assertThat(sql("SELECT id FROM shop.orders ORDER BY id")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void refusesATargetThatSomeoneElseHasChanged() throws SQLException {
    load("id\n1\n2\n");
    sql("CREATE SCHEMA shop; CREATE TABLE shop.orders (id INTEGER)");
    assertThatThrownBy(this::deliver)
        .hasMessageContaining("[id INTEGER], but the table needs [id BIGINT]");
    sql("INSERT INTO shop.orders VALUES (9)");
    assertThatThrownBy(this::deliver)
        .hasMessageContaining("has 1 rows, but Sluice has delivered 0");
    sql("DROP TABLE shop.orders");
    deliver();
    sql("DELETE FROM shop.orders WHERE id = 1");
    assertThat(catchThrowableOfType(SluiceException.class, this::deliver).code())
        .isEqualTo(ErrorCode.TARGET_MISMATCH);
    sql("DROP TABLE shop.orders");
    assertThat(deliver()).isEqualTo(2);
  }

  @Test
  void namesAndPathsStayText() throws SQLException {
    table = TableIdentifier.of("a\"; --", "it's");
    database = folder.resolve("o'dd;threads=9.db");
    load("\"x\"\" INT); --\"\n1\n", request -> request);
    assertThat(deliver()).isEqualTo(1);
    assertThat(deliver()).isZero();
    assertThat(sql("SELECT \"x\"\" INT); --\" FROM \"a\"\"; --\".\"it's\"")).containsExactly("1");
  }
}
