package dev.sluice.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TableSink;
import dev.sluice.doris.DorisSink;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.FileSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.lake.Lake;
import dev.sluice.sql.DuckDbSink;
import dev.sluice.testkit.doris.DorisDouble;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After each of Spark's statements, every target holds what Spark's own SELECT returns. */
class SparkCheckTest {
  private static final String CREATE =
      """
      CREATE TABLE {t} (id bigint NOT NULL, region string, quantity int, price decimal(9,2),
        total decimal(30,6), weight double, paid boolean, ordered_on date, seen_at timestamp_ntz,
        sent_at timestamp, note string)
      USING iceberg PARTITIONED BY (region)
      TBLPROPERTIES ('format-version' = '%1$d', 'write.delete.mode' = '%2$s',
        'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s', 'write.parquet.page-row-limit' = '100')
      """;

  /** A row for each number of a range. The third argument varies all of it but the key. */
  private static final String ROWS =
      """
      (SELECT id, element_at(array('north', 'south', 'øst', NULL), int(n %% 4) + 1) region,
        int(nullif(n %% 17, 0)) quantity, cast(n * 1.25 - 900 AS decimal(9,2)) price,
        cast(n * 123456789012345.000001 AS decimal(30,6)) total, n / 7D weight, n %% 3 = 0 paid,
        date_add(DATE '1969-11-01', int(n %% 90)) ordered_on,
        cast(timestamp_micros(n * 1000000007) AS timestamp_ntz) seen_at,
        timestamp_micros(1700000000000000 + n * 999983) sent_at,
        if(n %% 11 = 0, NULL, concat('say "水" \\\\ 🌊\\n', n)) note
      FROM (SELECT id, id + %3$d n FROM range(%1$d, %2$d)))
      """;

  private static final String MERGE =
      """
      MERGE INTO {t} t USING %s s ON t.id = s.id
      WHEN MATCHED AND s.id %% 5 = 0 THEN DELETE
      WHEN MATCHED AND s.id %% 5 < 3 THEN UPDATE SET *
      WHEN NOT MATCHED THEN INSERT *
      """;

  private static final List<String> STATEMENTS =
      List.of(
          "INSERT INTO {t} " + ROWS.formatted(0, 2000, 0),
          "INSERT INTO {t} " + ROWS.formatted(2000, 2500, 0),
          MERGE.formatted(ROWS.formatted(1800, 2700, 1)),
          "DELETE FROM {t} WHERE id % 13 = 0",
          "UPDATE {t} SET region = 'south', note = 'moved' WHERE id % 29 = 1",
          "ALTER TABLE {t} SET TBLPROPERTIES ('write.delete.granularity' = 'partition')",
          MERGE.formatted(ROWS.formatted(0, 2300, 2)),
          "CALL system.rewrite_position_delete_files(table => '{t}', options => map('rewrite-all',"
              + " 'true'))",
          "CALL system.rewrite_data_files(table => '{t}', where => 'region = \"north\"', options =>"
              + " map('rewrite-all', 'true'))",
          "DELETE FROM {t} WHERE region = 'øst'",
          "INSERT OVERWRITE {t} PARTITION (region = 'north') SELECT * EXCEPT (region) FROM {t}"
              + " WHERE region = 'north' AND id % 7 > 0",
          "ALTER TABLE {t} REPLACE PARTITION FIELD region WITH bucket(3, id)",
          "ALTER TABLE {t} SET TBLPROPERTIES ('write.format.default' = 'orc')",
          MERGE.formatted(ROWS.formatted(2400, 3000, 3)),
          "ALTER TABLE {t} SET TBLPROPERTIES ('write.format.default' = 'avro')",
          "UPDATE {t} SET price = price + 1 WHERE id BETWEEN 2600 AND 2650",
          "ALTER TABLE {t} SET TBLPROPERTIES ('write.format.default' = 'parquet')",
          "ALTER TABLE {t} ALTER COLUMN quantity TYPE bigint",
          "ALTER TABLE {t} RENAME COLUMN note TO remark",
          "ALTER TABLE {t} ADD COLUMN sizes array<int>",
          "UPDATE {t} SET quantity = 5000000000, sizes = array(int(id), NULL) WHERE id % 31 = 2",
          "DELETE FROM {t} WHERE id % 3 = 1",
          "CALL system.rollback_to_snapshot('{t}', {parent})",
          "CALL system.rewrite_data_files(table => '{t}', options => map('rewrite-all', 'true'))",
          "CALL system.rewrite_manifests('{t}')",
          "DELETE FROM {t} WHERE id % 19 = 3",
          "INSERT OVERWRITE {t} SELECT * FROM {t} WHERE id % 2 = 0");

  /** One target is delivered to this seldom, so that its windows span many commits. */
  private static final int LAG = 9;

  @TempDir static Path directory;
  private static Lake lake;
  private static Spark spark;
  private static DorisDouble doris;

  @BeforeAll
  static void start() throws IOException {
    lake = Lake.local(directory.resolve("warehouse"));
    spark = new Spark(directory.resolve("warehouse"), directory);
    spark.sql("CREATE NAMESPACE shop");
    doris = DorisDouble.start("loader", "secret");
    doris.sql("CREATE DATABASE shop");
  }

  @AfterAll
  static void stop() throws IOException, InterruptedException {
    spark.close();
    doris.close();
    lake.close();
  }

  @ParameterizedTest
  @CsvSource({"2,copy-on-write", "2,merge-on-read", "3,copy-on-write", "3,merge-on-read"})
  void targetsFollowSpark(int version, String mode) throws IOException, SQLException {
    TableIdentifier name = TableIdentifier.of("shop", mode.replace('-', '_') + version);
    spark.sql(CREATE.formatted(version, mode).replace("{t}", name.toString()));
    spark.sql("ALTER TABLE " + name + " SET IDENTIFIER FIELDS id");
    TableSink toDoris =
        DorisSink.to("doris://%s/shop/%s".formatted(doris.frontend().getAuthority(), name.name()))
            .environment(Map.of("DORIS_USER", "loader", "DORIS_PASSWORD", "secret"))
            .replication(1)
            .retryPause(Duration.ofMillis(10))
            .build();
    Path prompt = directory.resolve("prompt.duckdb");
    Path lagging = directory.resolve("lagging.duckdb");

    for (int step = 1; step <= STATEMENTS.size(); step++) {
      String statement = fill(STATEMENTS.get(step - 1), name);
      spark.sql(statement);
      Contents contents = new Contents(name, lake.table(name).schema());
      Map<Object, List<Object>> expected = contents.in(spark);
      assertThat(expected).isNotEmpty();

      DeliveryResult result = deliver(name, toDoris);
      assertThat(contents.in(doris)).as("Doris after %s", statement).isEqualTo(expected);
      if (statement.matches("(ALTER|CALL system.rewrite).*")) {
        assertThat(result.rows()).as("rows sent for %s", statement).isZero();
      }
      for (Path file : step % LAG == 0 ? List.of(prompt, lagging) : List.of(prompt)) {
        deliver(name, DuckDbSink.of(file, name, ByteSize.mebibytes(256)));
        assertThat(contents.inDuckDb(file)).as("%s after %s", file, statement).isEqualTo(expected);
      }
    }

    assertThat(doris.violations()).isEmpty();
    String deletes = version == 2 ? "added-position-delete-files" : "added-dvs";
    assertThat(
            StreamSupport.stream(lake.table(name).snapshots().spliterator(), false)
                .anyMatch(snapshot -> snapshot.summary().containsKey(deletes)))
        .as("whether Spark wrote %s", deletes)
        .isEqualTo(mode.equals("merge-on-read"));
  }

  private static String fill(String statement, TableIdentifier name) {
    Snapshot head = lake.table(name).currentSnapshot();
    return statement
        .replace("{t}", name.toString())
        .replace("{parent}", head == null ? "" : String.valueOf(head.parentId()));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void sparkReadsAndCompactsWhatIsIngested(int version) throws IOException {
    TableIdentifier name = TableIdentifier.of("shop", "ingested" + version);
    IngestOptions options =
        IngestOptions.builder()
            .table(name)
            .key(null, List.of("id"))
            .partitionBy(null, "region")
            .formatVersion(version)
            .commitRows(400)
            .build();
    Path file = directory.resolve(name + ".csv");
    StringBuilder text = new StringBuilder("id,region,_change_type\n");
    Map<Integer, String> model = new HashMap<>();
    Random random = new Random(version);
    for (int round = 0; round < 3; round++) {
      for (int event = 0; event < 1000; event++) {
        int id = random.nextInt(500);
        String row = id + ",r" + random.nextInt(4);
        boolean deleted = random.nextInt(5) == 0;
        text.append(row).append(deleted ? ",DELETE\n" : ",UPDATE\n");
        model.compute(id, (key, old) -> deleted ? null : row);
      }
      new Ingester(lake, resources(), directory.resolve("state"))
          .run(
              FileSource.of(Files.writeString(file, text), EventFormat.DEFAULTS),
              options,
              Progress.NONE);
      assertThat(spark.sql("SELECT concat(id, ',', region) FROM " + name))
          .containsExactlyInAnyOrderElementsOf(model.values());
      spark.sql(
          "CALL system.rewrite_data_files(table => '%s', options => map('rewrite-all', 'true'))"
              .formatted(name));
    }
  }

  private static Resources resources() {
    return new Resources(MemoryBudget.of(ByteSize.mebibytes(128)), 2, directory.resolve("spill"));
  }

  private static DeliveryResult deliver(TableIdentifier name, TableSink sink) {
    DeliveryOptions options = DeliveryOptions.builder().chunkSize(ByteSize.kibibytes(256)).build();
    return new Deliverer(lake, resources(), directory.resolve("state"))
        .deliver(name, sink, options, Progress.NONE);
  }
}
