package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.Release;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The changes of a transaction have the numbers that each release gave them. */
@Tag("slow")
class UpgradePostgresKillTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(Release.class)
  void halfATransactionGoesOn(Release release) throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)",
          "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)",
          "CREATE TABLE journal (n int); ALTER TABLE journal REPLICA IDENTITY FULL");
      Upgrade upgrade = new Upgrade(release, folder);
      upgrade.environment.putAll(db.environment);
      List<String> ingest = List.of("ingest", db.uri(), "--memory=384m");
      upgrade.release(ingest);
      db.sql(
          "INSERT INTO journal VALUES (0)",
          "SELECT pg_logical_emit_message(true, 'other', 'alone')",
          "SELECT pg_logical_emit_message(false, 'other', 'outside')",
          "CREATE SEQUENCE unpublished",
          """
          UPDATE t SET id = 3 WHERE id = 1;
          DELETE FROM t WHERE id = 2;
          TRUNCATE a, b;
          SELECT pg_logical_emit_message(true, 'other', 'inside');
          INSERT INTO journal SELECT generate_series(1, 5000)
          """);
      try (Child sluice = upgrade.startRelease(ingest, "--rate-limit=200", "--commit-rows=100")) {
        sluice.await("some rows", () -> db.column("journal", "n").size() > 200);
      }
      assertThat(db.column("journal", "n")).hasSizeLessThan(5000);

      assertThat(upgrade.today(ingest).succeeded().err()).doesNotContain("read again");
      db.assertSame("t", "journal");
    }
  }
}
