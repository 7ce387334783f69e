package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * {@code -Dsluice.seeds=N} searches for longer. A seed fixes the choices, though not the timing.
 */
@Tag("slow")
class PostgresKillTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("sluice.seeds", 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void theLakeEndsEqualToTheDatabase(long seed) throws Exception {
    Random random = new Random(seed);
    try (PostgresFixture db = new PostgresFixture(folder)) {
      PostgresWorkload.createTables(db);
      List<String> options =
          List.of(
              "--format-version",
              seed % 2 == 0 ? "2" : "3",
              "--partition-by",
              db.database + ".plain=bucket(3, n)");
      try (PostgresWorkload workload = new PostgresWorkload(db, seed)) {
        for (int round = 0; round < 3; round++) {
          List<String> arguments = new ArrayList<>(options);
          arguments.addAll(
              List.of(
                  "--follow",
                  "--commit-interval",
                  "300ms",
                  "--commit-rows",
                  Integer.toString(300 + random.nextInt(2000))));
          if (round == 1 + seed / 2 % 2) {
            arguments.addAll(
                List.of(
                    "--resnapshot",
                    db.database
                        + "."
                        + PostgresWorkload.TABLES[random.nextInt(PostgresWorkload.TABLES.length)]));
          }
          try (Child sluice = db.start(arguments.toArray(String[]::new))) {
            int commits = random.nextInt(12);
            sluice.await(
                "commits",
                () ->
                    sluice.output().contains("holds back")
                        && sluice.output().split("\"batch\"", -1).length > commits);
            Thread.sleep(random.nextInt(400));
            assertThat(sluice.isAlive()).as(sluice.output()).isTrue();
          }
        }
      }
      db.ingest(options.toArray(String[]::new)).succeeded();
      db.assertSame(PostgresWorkload.TABLES);
      RowCounts.assertStaysWhole(db.table("steady"), PostgresWorkload.FIRST_ROWS);
      assertThat(db.slots()).hasSize(1);
    }
  }

  @Test
  void aKillInMidCopyLeavesNoStaleRow() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t AS SELECT generate_series(1, 5000) id; ALTER TABLE t REPLICA IDENTITY"
              + " FULL");
      killInMidCopy(db);
      db.sql("DELETE FROM t WHERE id < 50");
      db.ingest().succeeded();
      db.assertSame("t");
    }
  }

  @Test
  void aCopyGoesOnFromItsLastChunk() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, n int, big text); INSERT INTO t SELECT"
              + " generate_series(1, 5000)");
      db.sql("UPDATE t SET big = %s WHERE id > 4990".formatted(PostgresValuesTest.LARGE));
      String[] again = {"--resnapshot", db.database + ".t", "--json"};
      killInMidCopy(db, again);

      // Rows that the lake lacks move to where the copy has been, and leave their values out.
      db.sql(
          "DELETE FROM t WHERE id < 5",
          "UPDATE t SET id = -id WHERE id > 4995",
          "DELETE FROM t WHERE id = -5000",
          "UPDATE t SET n = 1 WHERE big IS NOT NULL");
      assertThat(db.ingest(again).succeeded().json().get("events").asInt()).isLessThan(4900);
      db.assertSame("t");
    }
  }

  private static void killInMidCopy(PostgresFixture db, String... more) throws Exception {
    String[] slowly =
        Stream.concat(Stream.of("--rate-limit", "100", "--commit-rows", "100"), Stream.of(more))
            .toArray(String[]::new);
    try (Child sluice = db.start(slowly)) {
      sluice.await("some rows", () -> db.column("t", "id").size() >= 300);
    }
    assertThat(db.column("t", "id")).contains(1).hasSizeLessThan(4000);
  }

  @Test
  void otherTablesStreamDuringACopy() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql("CREATE TABLE t (id int PRIMARY KEY)");
      db.ingest().succeeded();
      db.sql(
          "CREATE TABLE slow (id int PRIMARY KEY); INSERT INTO slow SELECT generate_series(1,"
              + " 60000)");
      try (Child sluice =
          db.start("--commit-interval", "300ms", "--rate-limit", db.database + ".slow=100")) {
        sluice.await("the copy to begin", () -> !db.column("slow", "id").isEmpty());
        db.sql("INSERT INTO t VALUES (1)");
        sluice.await("the other table", () -> !db.column("t", "id").isEmpty());
        assertThat(db.column("slow", "id")).hasSizeLessThan(20_000);
      }
    }
  }
}
