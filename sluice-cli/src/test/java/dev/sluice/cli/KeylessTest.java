package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Updates and deletes in PostgreSQL's tables that have no key. */
@Tag("slow")
class KeylessTest {
  @TempDir Path folder;

  private static void follow(PostgresFixture db, String... statements) throws Exception {
    db.sql(statements);
    assertThat(db.ingest().succeeded().err()).doesNotContain("read again", "did not have");
    db.assertSame("t");
  }

  @Test
  void aRowThatWasCopiedIsFoundByTheValuesInTheLog() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      follow(
          db,
          """
          CREATE TABLE t AS SELECT i / 2 AS n, 'NaN'::float8 AS a, -'NaN'::float4 AS b, '-0'::float8 AS c,
            1.50::numeric(30, 2) AS d, 1.500::numeric AS e, now() AS f, '{"x": [1.0]}'::jsonb AS g,
            '{1,NULL}'::int[] AS h, md5('')::uuid AS j, '\\x00ff'::bytea AS k, 'a'::char(3) AS l,
            NULL::date AS m, %s AS big FROM generate_series(0, 5) i;
          ALTER TABLE t REPLICA IDENTITY FULL
          """
              .formatted(PostgresValuesTest.LARGE),
          "INSERT INTO t SELECT * FROM t");
      follow(
          db,
          "DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t WHERE n = 0)",
          "UPDATE t SET n = 7 WHERE n = 1",
          "UPDATE t SET n = n WHERE n = 2");
      follow(
          db,
          "UPDATE t SET m = 'today'",
          "TRUNCATE t",
          "INSERT INTO t VALUES (1), (1), (2)",
          "DELETE FROM t WHERE n = 2");
    }
  }

  @Test
  void moreDeletesThanABatchHoldsAreAllApplied() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      follow(
          db,
          "CREATE TABLE t AS SELECT i / 3 AS n FROM generate_series(1, 60000) i; ALTER TABLE t"
              + " REPLICA IDENTITY FULL");
      follow(db, "UPDATE t SET n = n + 1 WHERE n % 10 > 0");
    }
  }

  @Test
  void anUpdateThatIsRejectedLeavesNoOldRow() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      follow(
          db,
          "CREATE TABLE t AS SELECT 1 AS n, NULL::date AS day; ALTER TABLE t REPLICA IDENTITY"
              + " FULL");
      db.sql(
          "INSERT INTO t VALUES (1)",
          "UPDATE t SET day = 'infinity' WHERE ctid = '(0,1)'",
          "DELETE FROM t WHERE day = 'infinity'");
      db.ingest("--dead-letter", "dead.letters").succeeded();
      db.assertSame("t");
    }
  }
}
