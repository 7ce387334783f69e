package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.Release;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** An ingestion from a database goes on from wherever each release stopped. */
@Tag("slow")
@ParameterizedClass
@EnumSource(Release.class)
abstract class DatabaseUpgrade {
  private static final int ROWS = 20_000;
  private static final int BATCH_ROWS = 500;
  private static final String STATE = "state VARCHAR(9) DEFAULT 'new'";

  @Parameter Release release;
  @TempDir Path folder;
  private Upgrade upgrade;
  private List<String> ingest;
  private String namespace;

  abstract void sql(String... statements) throws SQLException;

  abstract void assertSame(String... tables) throws SQLException;

  /** Creates {@code log} with no key, and the column {@code id} and this one. */
  abstract void createLog(String column) throws SQLException;

  /** Creates {@code special} with the key {@code id}, and what only this kind of server has. */
  abstract void createSpecial() throws SQLException;

  final void connect(String uri, String database, Map<String, String> environment) {
    upgrade = new Upgrade(release, folder);
    upgrade.environment.putAll(environment);
    ingest = List.of("ingest", uri, "--memory=384m");
    namespace = database + ".";
  }

  private void fill(String table, int count) throws SQLException {
    sql(
        IntStream.rangeClosed(1, count)
            .mapToObj(id -> "(" + id + ")")
            .collect(Collectors.joining(",", "INSERT INTO " + table + " (id) VALUES ", "")));
  }

  @Test
  void theLogIsReadOnAndNothingIsCopied() throws Exception {
    sql("CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(9, 2), note VARCHAR(9))");
    createLog(STATE);
    createSpecial();
    String[] tables = {"orders", "log", "special"};
    for (String table : tables) {
      fill(table, 100);
    }
    upgrade.release(ingest);
    sql(
        "ALTER TABLE orders ADD COLUMN added INT",
        "UPDATE orders SET added = 1, total = 1.25 WHERE id <= 10",
        "INSERT INTO log (id) VALUES (1)");
    upgrade.release(ingest);
    List<String> copied = upgrade.dataFiles(namespace + "special");

    sql(
        "UPDATE orders SET note = 'changed' WHERE id IN (1, 50)",
        "DELETE FROM orders WHERE id IN (2, 51)",
        "INSERT INTO log (id) VALUES (2)",
        "INSERT INTO special (id) VALUES (101)");
    assertThat(upgrade.count("events", ingest)).isEqualTo(6);
    assertThat(upgrade.count("events", ingest)).isZero();
    assertThat(upgrade.dataFiles(namespace + "special")).containsAll(copied);
    assertSame(tables);
  }

  @Test
  void aFirstCopyGoesOn() throws Exception {
    sql("CREATE TABLE big (id INT PRIMARY KEY, " + STATE + ")");
    fill("big", ROWS);
    killInMidCopy("big");
    finishCopy();
  }

  @Test
  void aSecondCopyGoesOn() throws Exception {
    sql("CREATE TABLE big (id INT PRIMARY KEY)");
    fill("big", ROWS);
    upgrade.release(ingest);
    sql("ALTER TABLE big ADD COLUMN " + STATE);
    killInMidCopy("big");
    finishCopy();
  }

  @Test
  void aCopyOfATableWithoutAKeyStartsOverAndDoublesNothing() throws Exception {
    createLog(STATE);
    fill("log", ROWS);
    killInMidCopy("log");
    sql("INSERT INTO log (id) VALUES (1)");
    upgrade.today(ingest).succeeded();
    assertSame("log");
  }

  private void killInMidCopy(String table) throws Exception {
    try (Child sluice =
        upgrade.startRelease(ingest, "--rate-limit=" + BATCH_ROWS, "--commit-rows=" + BATCH_ROWS)) {
      sluice.await(
          "three batches", () -> sluice.output().split("\"rows_written\":[1-9]", -1).length > 3);
    }
    assertThat(upgrade.rows(namespace + table, "state").stream().filter("new"::equals).count())
        .as("rows that the release has copied")
        .isBetween(2L * BATCH_ROWS, ROWS - 1L);
  }

  /** Rows change on both sides of where the copy stopped. */
  private void finishCopy() throws Exception {
    sql(
        "DELETE FROM big WHERE id IN (1, %d)".formatted(ROWS),
        "UPDATE big SET state = 'changed' WHERE id IN (2, %d)".formatted(ROWS - 1),
        "UPDATE big SET id = -id WHERE id = %d".formatted(ROWS - 2));
    assertThat(upgrade.count("events", ingest))
        .as("events, of which a copy from the start would have one for each row")
        .isLessThan(ROWS - BATCH_ROWS);
    assertSame("big");
    assertThat(upgrade.count("events", ingest)).isZero();
  }
}
