package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** More at once than the memory and the queues hold. */
@Tag("slow")
class PostgresLoadTest {
  @TempDir Path folder;

  private static long rowsInFiles(PostgresFixture db, String table) {
    return db.find(table)
        .map(Table::currentSnapshot)
        .map(snapshot -> Long.parseLong(snapshot.summary().get("total-records")))
        .orElse(0L);
  }

  /** The journal has no key, so it would show a change that is applied twice. */
  @Test
  void aTransactionOfAMillionChangesIsExactAfterThreeKills() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, n int)",
          "CREATE TABLE journal (n int); ALTER TABLE journal REPLICA IDENTITY FULL");
      db.ingest().succeeded();
      // Each of ten rounds makes 100,000 changes, and most rounds update rows of the one before.
      db.sql(
          """
          DO $$ BEGIN FOR r IN 0..9 LOOP
            INSERT INTO journal SELECT i / 2 FROM generate_series(r * 50000, r * 50000 + 49999) i;
            INSERT INTO t SELECT i, r FROM generate_series(r * 30000, r * 30000 + 29999) i;
            UPDATE t SET n = n + 1 WHERE id IN (SELECT id FROM t ORDER BY id DESC OFFSET 15000 + 5000 * r % 20000 LIMIT 15000);
            DELETE FROM t WHERE id >= r * 30000 + 25000;
          END LOOP; END $$
          """);
      for (long goal : new long[] {50_000, 175_000, 300_000}) {
        try (Child sluice = db.start("--commit-rows", "37000")) {
          sluice.await("a part of the transaction", () -> rowsInFiles(db, "journal") >= goal);
        }
        assertThat(rowsInFiles(db, "journal")).isLessThan(500_000);
      }
      try (Child sluice = db.start()) {
        assertThat(sluice.finish()).as(sluice.output()).isZero();
        assertThat(sluice.output()).doesNotContain("read again");
      }
      db.assertSame("t", db.table("t"));
      db.assertSame("journal", db.table("journal"));
    }
  }

  @Test
  void aCopyGivesItsConnectionsBack() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 30000)");
      try (Child sluice =
          db.start("--follow", "--commit-interval", "200ms", "--copy-connections", "4")) {
        sluice.await("the copy", () -> rowsInFiles(db, "t") == 30_000);
        sluice.await(
            "one connection for the log, and one for the catalog",
            () ->
                db.holds(
                    "count(*) = 2 FROM pg_stat_activity WHERE application_name = 'sluice' AND"
                        + " datname = current_database()"));
        db.sql("ALTER TABLE t ADD filled int DEFAULT 7");
        sluice.await(
            "the next copy",
            () ->
                db.table("t").schema().findField("filled") != null
                    && db.column("t", "filled").contains(7));
      }
      db.assertSame("t");
    }
  }

  /**
   * The update's large value is looked up, the look-up waits behind the migration, and that waits
   * for a chunk which was cut short while its reader had no room for more rows.
   */
  @Test
  void aChunkThatWasCutShortDoesNotHoldUpAMigration() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, n int, big text)",
          "INSERT INTO t SELECT generate_series(1, 4000), 0, " + PostgresValuesTest.LARGE);
      try (Child sluice = db.start("--rate-limit", "100", "--commit-rows", "100")) {
        sluice.await("some rows", () -> rowsInFiles(db, "t") > 0);
        db.sql(
            "UPDATE t SET n = 1 WHERE id = 1",
            "SET lock_timeout = '20s'; ALTER TABLE t ADD more int");
      }
      db.ingest().succeeded();
      db.assertSame("t");
    }
  }
}
