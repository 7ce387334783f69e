package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Partitions that lose their rows with no event. */
@Tag("slow")
class MySqlPartitionsTest {
  @TempDir Path folder;
  private MySqlFixture db;

  @BeforeEach
  void open() throws Exception {
    db = new MySqlFixture(folder);
  }

  @AfterEach
  void close() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  private Run follow(String... statements) throws Exception {
    db.sql(statements);
    Run run = db.ingest("--json").succeeded();
    db.assertSame("t");
    return run;
  }

  private int eventsWithNoCopy(String... statements) throws Exception {
    Run run = follow(statements);
    assertThat(run.err()).doesNotContain("read again");
    return run.json().get("events").asInt();
  }

  /** In the value and the end, {@code @} is a year. Each year has a row at each of its ends. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          INT         | (v)                 | @0 - 20000 | @9 - 20000 | @0 - 20000
          BIGINT      | COLUMNS (v)         | @0        | @9        | @0
          DATE        | (YEAR(v))           | '@-01-01' | '@-12-31' | @
          DATE        | COLUMNS (v)         | '@-01-01' | '@-12-31' | '@-01-01'
          DATETIME(6) | (TO_DAYS(v))        | '@-01-01' | '@-12-31 23:59:59.999999' | TO_DAYS('@-01-01')
          DATETIME    | COLUMNS (v)         | '@-01-01' | '@-12-31 23:59:59' | '@-01-01 00:00:00'
          TIMESTAMP   | (UNIX_TIMESTAMP(v)) | '@-01-01' | '@-12-31 23:59:59' | UNIX_TIMESTAMP('@-01-01')
          """)
  void onlyThePartitionsRowsAreDeleted(
      String type, String by, String first, String last, String end) throws Exception {
    db.sql(
        "CREATE TABLE t (id INT, v %s NOT NULL, PRIMARY KEY (id, v)) PARTITION BY RANGE %s (PARTITION a VALUES LESS THAN (%s), PARTITION b VALUES LESS THAN (%s), PARTITION c VALUES LESS THAN (%s), PARTITION d VALUES LESS THAN (MAXVALUE))"
            .formatted(type, by, in(end, 2021), in(end, 2022), in(end, 2023)));
    for (int year = 2020; year <= 2023; year++) {
      db.sql(in("INSERT INTO t VALUES (1, %s), (2, %s)".formatted(first, last), year));
    }
    db.ingest().succeeded();
    assertThat(eventsWithNoCopy("ALTER TABLE t TRUNCATE PARTITION b")).isEqualTo(2);
    assertThat(eventsWithNoCopy("ALTER TABLE t DROP PARTITION b, a")).isEqualTo(2);
  }

  private static String in(String text, int year) {
    return text.replace("@", Integer.toString(year));
  }

  @Test
  void partitionsAreFollowedThoughTheCatalogIsAhead() throws Exception {
    db.sql(
        "CREATE TABLE t (v DATE PRIMARY KEY) PARTITION BY RANGE (TO_DAYS(v)) (PARTITION a VALUES"
            + " LESS THAN (TO_DAYS('2020-01-11')), PARTITION z VALUES LESS THAN MAXVALUE)");
    db.fill("t", 50, "'2019-12-31' + INTERVAL n DAY");
    db.ingest().succeeded();
    eventsWithNoCopy(
        "ALTER TABLE t DROP PARTITION a",
        "ALTER TABLE t REORGANIZE PARTITION z INTO (PARTITION b VALUES LESS THAN"
            + " (TO_DAYS('2020-01-21')), PARTITION a VALUES LESS THAN (TO_DAYS('2020-01-31')),"
            + " PARTITION z VALUES LESS THAN MAXVALUE)",
        "ALTER TABLE t DROP PARTITION a",
        "INSERT INTO t VALUES ('2020-01-02'), ('2020-01-25')");
    eventsWithNoCopy(
        "ALTER TABLE t DROP PARTITION z",
        "ALTER TABLE t ADD PARTITION (PARTITION c VALUES LESS THAN (TO_DAYS('2020-02-01') + 9))",
        "INSERT INTO t VALUES ('2020-02-05')");
    assertThat(eventsWithNoCopy("ALTER TABLE t TRUNCATE PARTITION c")).isEqualTo(1);
    assertThat(db.rows("t")).hasSize(11);
  }

  @Test
  void partitionsThatAreNotKnownCostOneCopy() throws Exception {
    db.sql(
        "CREATE TABLE t (v INT PRIMARY KEY) PARTITION BY RANGE (v) (PARTITION a VALUES LESS THAN"
            + " (3), PARTITION z VALUES LESS THAN MAXVALUE)");
    db.fill("t", 50, "n");
    db.ingest().succeeded();
    eventsWithNoCopy("ALTER TABLE t TRUNCATE PARTITION a");
    Run run =
        follow(
            "ALTER TABLE t PARTITION BY RANGE (v) (PARTITION a VALUES LESS THAN (20), PARTITION b"
                + " VALUES LESS THAN (30), PARTITION z VALUES LESS THAN MAXVALUE)",
            "ALTER TABLE t DROP PARTITION a");
    assertThat(run.err()).containsOnlyOnce("read again");
    assertThat(eventsWithNoCopy("ALTER TABLE t DROP PARTITION b")).isEqualTo(10);
  }
}
