package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PostgresSlotTest {
  @TempDir Path folder;
  private PostgresFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new PostgresFixture(folder);
    db.sql(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2)); INSERT INTO t VALUES (1, 1), (2, 2)");
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  private String now() throws SQLException {
    return db.texts("SELECT pg_current_wal_insert_lsn()").get(0);
  }

  private boolean slot(String condition) throws SQLException {
    return db.holds(condition + " FROM pg_replication_slots WHERE database = current_database()");
  }

  @Test
  void transactionsApplyInTheOrderOfTheirCommits() throws Exception {
    db.ingest().succeeded();
    try (Connection slow = db.connect()) {
      PostgresFixture.execute(slow, "BEGIN; INSERT INTO t VALUES (3, 3)");
      db.sql("INSERT INTO t VALUES (4, 4)");
      db.ingest().succeeded();
      db.assertSame("t");
      PostgresFixture.execute(slow, "UPDATE t SET n = 0 WHERE id = 4; COMMIT");
    }
    assertThat(db.ingest("--json").succeeded().json().get("events").asInt()).isEqualTo(2);
    db.assertSame("t");
  }

  @Test
  void theSlotIsConfirmedUpToWhatTheLakeHoldsAndNoFurther() throws Exception {
    assertThat(db.ingest().succeeded().err())
        .containsPattern("The slot sluice_shop\\w+ holds back .*B of WAL");
    String good =
        db.texts("INSERT INTO t VALUES (3, 3) RETURNING pg_current_wal_insert_lsn()").get(0);
    db.sql("INSERT INTO t VALUES (4, 4), (5, 'NaN')");
    String bad = now();
    db.ingest().stopped(3, ErrorCode.BAD_EVENT);
    assertThat(slot("confirmed_flush_lsn < '%s'".formatted(bad))).isTrue();

    try (Child sluice =
        db.start("--follow", "--commit-interval", "1h", "--dead-letter", "dead.letters")) {
      String sent = "bool_or(sent_lsn > '%s') FROM pg_stat_replication".formatted(bad);
      sluice.await(
          "the log to be read",
          () -> db.holds(sent) && db.lake().find(Lake.tableName("dead.letters")).isPresent());
      assertThat(slot("confirmed_flush_lsn < '%s'".formatted(bad))).isTrue();
      assertThat(sluice.stop()).isZero();
    }
    assertThat(slot("confirmed_flush_lsn > '%s'".formatted(good))).isTrue();
    assertThat(db.column("t", "id")).containsExactlyInAnyOrder(1, 2, 3, 4);
  }

  @Test
  void theReportOfASlotWithNoLimitSaysHowToSetOne() throws Exception {
    String said = db.ingest().succeeded().err();
    assertThat(said).contains("until the disk is full");
    try {
      db.sql(said.replaceFirst("(?s).*(ALTER SYSTEM .*'), .*", "$1"), "SELECT pg_reload_conf()");
      while (db.holds("current_setting('max_slot_wal_keep_size') = '-1'")) {
        Thread.sleep(20);
      }
      assertThat(db.ingest().succeeded().err()).contains("up to 50GB");
    } finally {
      db.sql("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()");
    }
  }

  @Test
  void theSlotAdvancesWhileTheTablesAreIdleAndNewTablesJoin() throws Exception {
    try (Child sluice =
        db.start("--follow", "--commit-interval", "200ms", "--exclude-tables", "*.noise")) {
      sluice.await("the copy", () -> db.column("t", "id").size() == 2);
      long snapshot = db.table("t").currentSnapshot().snapshotId();
      db.sql(
          "CREATE TABLE noise AS SELECT generate_series(1, 10000)",
          "CREATE TABLE late (id int); INSERT INTO late VALUES (1)");
      String passed = "confirmed_flush_lsn > '%s'".formatted(now());
      sluice.await(
          "the slot",
          () -> slot(passed) && sluice.output().contains("public.late has no replica identity"));
      assertThat(db.table("t").currentSnapshot().snapshotId()).isEqualTo(snapshot);
      assertThat(db.published()).containsExactly("t");

      db.sql("ALTER TABLE late ADD PRIMARY KEY (id)");
      sluice.await("the new table", () -> db.column("late", "id").size() == 1);

      db.sql("ALTER TABLE late DROP CONSTRAINT late_pkey");
      sluice.await("the table to be released", () -> db.published().equals(List.of("t")));
      db.sql("UPDATE late SET id = 2", "INSERT INTO t VALUES (3, 3)");
      sluice.await("the other table", () -> db.column("t", "id").size() == 3);
      db.sql("ALTER TABLE late ADD PRIMARY KEY (id)");
      sluice.await("the mended table", () -> db.column("late", "id").equals(List.of(2)));
    }
  }

  @Test
  void aCopyWaitsForTransactionsFromBeforeItsTableWasPublished() throws Exception {
    db.sql("CREATE TABLE late (id int PRIMARY KEY)");
    db.ingest("--tables", "public.t").succeeded();
    try (Connection slow = db.connect()) {
      PostgresFixture.execute(slow, "BEGIN; INSERT INTO late VALUES (1)");
      try (Child sluice = db.start("--commit-interval", "200ms")) {
        sluice.await("the wait", () -> sluice.output().contains("Waiting for transaction"));
        db.sql("INSERT INTO t VALUES (3, 3)");
        sluice.await("the other table", () -> db.column("t", "id").size() == 3);
        PostgresFixture.execute(slow, "COMMIT");
        assertThat(sluice.finish()).as(sluice.output()).isZero();
      }
    }
    db.assertSame("t", "late");
  }

  @Test
  void aSlotThatCannotGiveEveryChangeIsRefusedUntilTheTablesAreCompared() throws Exception {
    List<String> mishaps =
        List.of(
            "SELECT pg_replication_slot_advance('@', pg_current_wal_lsn())",
            "SELECT pg_drop_replication_slot('@')",
            "DROP PUBLICATION @");
    db.ingest().succeeded();
    for (String mishap : mishaps) {
      String slot = db.slots().get(0);
      while (slot("active")) {
        Thread.sleep(20);
      }
      db.sql("UPDATE t SET n = n + 1 WHERE id = 1", mishap.replace("@", slot));

      assertThat(db.ingest().stopped(3, ErrorCode.POSITION_LOST).err())
          .contains(slot, "--resnapshot all");
      assertThat(
              db.ingest("--resnapshot", "all", "--json")
                  .succeeded()
                  .json()
                  .get("rows_written")
                  .asInt())
          .isOne();
      db.sql("UPDATE t SET n = n + 1 WHERE id = 2");
      db.ingest().succeeded();
      db.assertSame("t");
      assertThat(db.slots()).hasSize(1);
      assertThat(db.published()).containsExactly("t");
    }
  }

  @Test
  void aSecondProcessTakesOver() throws Exception {
    try (Child first = db.start("--follow", "--commit-interval", "200ms")) {
      first.await("the log", () -> db.column("t", "id").size() == 2 && slot("active"));
      db.sql("INSERT INTO t VALUES (3, 3)");
      db.ingest("--state-dir", folder.resolve("elsewhere").toString()).succeeded();
      assertThat(first.finish()).isEqualTo(3);
      assertThat(first.output()).contains("[FENCED]");
    }
    db.assertSame("t");
  }
}
