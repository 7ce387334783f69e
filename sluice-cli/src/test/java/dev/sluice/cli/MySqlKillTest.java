package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * {@code -Dsluice.seeds=N} searches for longer. A seed fixes the choices, though not the timing.
 */
@Tag("slow")
class MySqlKillTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("sluice.seeds", 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void theLakeEndsEqualToTheDatabase(long seed) throws Exception {
    Random random = new Random(seed);
    try (MySqlFixture db = new MySqlFixture(folder);
        Connection writer = db.server.connect(db.database)) {
      MySqlWorkload workload = new MySqlWorkload(db, writer, seed);
      AtomicBoolean stop = new AtomicBoolean();
      CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> workload.runUntil(stop));
      String[] options = {
        "--follow",
        "--commit-interval",
        "300ms",
        "--commit-rows",
        "700",
        "--format-version",
        seed % 2 == 0 ? "2" : "3",
        "--partition-by",
        db.database + ".plain=bucket(3, n)"
      };
      try {
        for (int round = 0; round < 3; round++) {
          try (Child sluice = db.start(options)) {
            sluice.await("a commit", () -> sluice.output().contains("\"batch\":"));
            Thread.sleep(random.nextInt(round == 0 ? 500 : 6000));
            assertThat(sluice.isAlive()).as(sluice.output()).isTrue();
          }
        }
      } finally {
        stop.set(true);
        writing.join();
      }
      db.ingest().succeeded();
      db.assertSame(db.texts("SHOW TABLES").toArray(String[]::new));
      RowCounts.assertStaysWhole(db.table("steady"), MySqlWorkload.STEADY_ROWS);
    }
  }

  @Test
  void aCopyThatWasKilledGoesOnAndLeavesNoStaleRow() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder)) {
      db.sql(
          "CREATE TABLE small (id INT PRIMARY KEY)",
          "CREATE TABLE t (kind ENUM('z', 'a'), code VARCHAR(20) CHARACTER SET latin1, at"
              + " DATETIME(3), n BIGINT UNSIGNED, v INT, PRIMARY KEY (kind, code, at, n))");
      db.fill(
          "t",
          45_000,
          "1 + n MOD 2, CONCAT(ELT(1 + n MOD 3, 'é', 'B', 'a'), n MOD 7), '2024-01-01' + INTERVAL n"
              + " MOD 5 * 1000 MICROSECOND, 18446744073709551615 - n, n");
      db.ingest("--tables", "small").succeeded();
      try (Child sluice = db.start("--commit-rows", "2000", "--rate-limit", "3000")) {
        sluice.await("some chunks", () -> db.written("t") >= 6000);
      }
      assertThat(db.written("t")).isLessThan(45_000);
      db.sql(
          "DELETE FROM t WHERE v MOD 50 = 0",
          "UPDATE t SET code = 'moved' WHERE v MOD 50 = 1",
          "UPDATE t SET code = UPPER(code) WHERE v MOD 50 = 2",
          "INSERT INTO small VALUES (1)");
      assertThat(db.ingest("--json").succeeded().json().get("events").asLong()).isLessThan(45_000);
      db.assertSame("t", "small");
    }
  }

  @Test
  void aKilledCopyOfATableWithoutAKeyDoublesNothing() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder)) {
      db.sql("CREATE TABLE t (n INT)");
      db.fill("t", 20_000, "n MOD 10");
      try (Child sluice = db.start("--commit-rows", "500", "--rate-limit", "1000")) {
        sluice.await("some rows", () -> db.written("t") >= 1000);
      }
      db.sql("INSERT INTO t VALUES (1)");
      db.ingest().succeeded();
      db.assertSame("t");
    }
  }
}
