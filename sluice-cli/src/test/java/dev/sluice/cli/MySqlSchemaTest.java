package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each case has a table of its own, and they share their runs. */
@Tag("slow")
class MySqlSchemaTest {
  private static final String PARTITIONS =
      "ALTER TABLE @ PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (3), PARTITION high"
          + " VALUES LESS THAN MAXVALUE)";

  @TempDir Path folder;
  private MySqlFixture db;
  private final Map<String, List<String>> cases = new LinkedHashMap<>();

  @BeforeEach
  void open() throws Exception {
    db = new MySqlFixture(folder);
  }

  @AfterEach
  void close() throws SQLException {
    if (db != null) {
      db.close();
    }
  }

  /** In the statements, {@code @} is the table. */
  private void when(String table, String... statements) throws SQLException {
    cases.put(table, List.of(statements));
    db.sql(
        "CREATE TABLE "
            + table
            + " (id INT PRIMARY KEY, n INT, price DECIMAL(8,2), note VARCHAR(9), mood ENUM('a',"
            + " 'b'))",
        "INSERT INTO "
            + table
            + " VALUES (1, 10, 1.25, 'one', 'a'), (2, NULL, 2.75, 'twö', 'b'), (3, -30, NULL,"
            + " 'three', NULL)");
  }

  /** Returns the tables that were copied again. */
  private List<String> runCases() throws SQLException {
    db.ingest().succeeded();
    for (Map.Entry<String, List<String>> each : cases.entrySet()) {
      db.sql("INSERT INTO " + each.getKey() + " (id, n) VALUES (4, 40)");
      for (String sql : each.getValue()) {
        db.sql(sql.replace("@", each.getKey()));
      }
      db.sql("INSERT INTO " + each.getKey() + " (id) VALUES (50)");
    }
    String log = db.ingest().succeeded().err();
    db.assertSame(cases.keySet().toArray(String[]::new));
    return cases.keySet().stream()
        .filter(table -> log.contains("." + table + " will be read again"))
        .toList();
  }

  @Test
  void changesThatLeaveValuesAloneCostNoCopy() throws SQLException {
    when(
        "added",
        "ALTER TABLE @ ADD x INT AFTER id, ADD COLUMN y TEXT DEFAULT NULL FIRST, ADD (z DATE, w"
            + " BIT(3))",
        "UPDATE @ SET x = id, y = 'y', w = 5 WHERE id > 2");
    when(
        "renamed",
        "UPDATE @ SET note = 'before' WHERE id = 1",
        "ALTER TABLE @ RENAME COLUMN note TO remark",
        "UPDATE @ SET remark = 'after' WHERE id = 2");
    when(
        "dropped",
        "/* why */ ALTER TABLE `@` DROP COLUMN n",
        "UPDATE @ SET note = 'x' WHERE id = 1");
    when(
        "widened",
        "ALTER TABLE @ MODIFY n BIGINT, CHANGE price price DECIMAL(12, 2), MODIFY note TEXT, MODIFY"
            + " mood ENUM('a', 'b', 'c'), MODIFY id BIGINT NOT NULL",
        "INSERT INTO @ VALUES (9000000000, -9000000000, 1234567890.12, REPEAT('x', 99), 'c')");
    when(
        "indexed",
        "CREATE INDEX i ON @ (n)",
        "ALTER TABLE @ ADD UNIQUE (note), DROP INDEX i, COMMENT 'DROP PARTITION', ALTER n SET"
            + " DEFAULT 5",
        "OPTIMIZE TABLE @",
        "CREATE TABLE IF NOT EXISTS @ (id INT)");
    when(
        "emptied",
        "TRUNCATE @",
        "INSERT INTO @ (id) VALUES (1)",
        "TRUNCATE TABLE " + db.database + ".`@`");
    when(
        "rekeyed",
        "UPDATE @ SET id = id + 10 WHERE id < 3",
        "REPLACE INTO @ (id) VALUES (3)",
        "DELETE FROM @ WHERE id = 11");
    when(
        "saved",
        "BEGIN",
        "DELETE FROM @ WHERE id = 1",
        "SAVEPOINT s",
        "DELETE FROM @",
        "ROLLBACK TO s",
        "COMMIT");
    when(
        "prepared",
        "XA START 'a'",
        "DELETE FROM @ WHERE id = 1",
        "XA END 'a'",
        "XA PREPARE 'a'",
        "XA COMMIT 'a'",
        "XA START 'b'",
        "DELETE FROM @ WHERE id = 2",
        "XA END 'b'",
        "XA COMMIT 'b' ONE PHASE");
    when(
        "undone",
        "XA START 'c'",
        "DELETE FROM @",
        "XA END 'c'",
        "XA PREPARE 'c'",
        "XA ROLLBACK 'c'");
    when("rotated", "FLUSH BINARY LOGS", "DELETE FROM @ WHERE id = 1", "FLUSH BINARY LOGS");
    assertThat(runCases()).isEmpty();
  }

  @Test
  void changesWithNoEventsLeadToANewCopy() throws SQLException {
    when("defaulted", "ALTER TABLE @ ADD x INT DEFAULT 7");
    when(
        "undefaulted",
        "ALTER TABLE @ /*!50100 ADD x INT DEFAULT 7 */",
        "ALTER TABLE @ ALTER x SET DEFAULT NULL");
    when("required", "ALTER TABLE @ ADD x INT NOT NULL", "ALTER TABLE @ MODIFY x INT NULL");
    when("tightened", "ALTER TABLE @ MODIFY n INT NOT NULL", "ALTER TABLE @ MODIFY n INT");
    when("retyped", "ALTER TABLE @ MODIFY n VARCHAR(9)");
    when(
        "rounded",
        "ALTER TABLE @ MODIFY price DECIMAL(8,0)",
        "ALTER TABLE @ MODIFY price DECIMAL(8,2)");
    when("relabelled", "ALTER TABLE @ MODIFY mood ENUM('b', 'a')");
    when(
        "recoded",
        "ALTER TABLE @ CONVERT TO CHARACTER SET ascii",
        "ALTER TABLE @ CONVERT TO CHARACTER SET utf8mb4");
    when("wiped", "ALTER TABLE @ DROP mood", "ALTER TABLE @ ADD mood ENUM('a', 'b')");
    when("unpartitioned", PARTITIONS, "ALTER TABLE @ DROP PARTITION low");
    when("cleared", PARTITIONS, "ALTER TABLE @ TRUNCATE PARTITION high");
    when(
        "exchanged",
        "CREATE TABLE other LIKE @",
        PARTITIONS.replace("@", "other"),
        "DELETE FROM @ WHERE id > 2",
        "ALTER TABLE other EXCHANGE PARTITION low WITH TABLE @");
    when(
        "swapped",
        "CREATE TABLE fresh LIKE @",
        "INSERT INTO fresh (id) VALUES (7)",
        "RENAME TABLE @ TO old, fresh TO @");
    when("recreated", "CREATE TABLE model LIKE @", "DROP TABLE @", "CREATE TABLE @ LIKE model");
    when(
        "newly_keyed",
        "UPDATE @ SET n = id",
        "ALTER TABLE @ DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)");
    when(
        "briefly_keyless",
        "DROP INDEX `PRIMARY` ON @",
        "INSERT INTO @ (id, n) VALUES (1, 11)",
        "DELETE FROM @ WHERE n = 11",
        "ALTER TABLE @ ADD PRIMARY KEY (id)");
    when(
        "minimal",
        "SET binlog_row_image = MINIMAL",
        "UPDATE @ SET n = 1",
        "SET binlog_row_image = FULL");
    when("unlogged", "SET sql_log_bin = 0", "ALTER TABLE @ ADD x INT FIRST", "SET sql_log_bin = 1");
    assertThat(runCases()).containsExactlyElementsOf(cases.keySet());
  }

  @Test
  void rowsThatSharedAKeyWhileItsIndexWasGoneAreNotLost() throws SQLException {
    List<String> drops = List.of("DROP INDEX code ON t0", "ALTER TABLE t1 DROP KEY code");
    for (int i = 0; i < drops.size(); i++) {
      db.sql(
          "CREATE TABLE t%d (code INT NOT NULL UNIQUE, n INT)".formatted(i),
          "INSERT INTO t%d VALUES (1, 1)".formatted(i));
    }
    db.ingest().succeeded();
    for (int i = 0; i < drops.size(); i++) {
      db.sql(
          drops.get(i),
          "INSERT INTO t%d VALUES (1, 2)".formatted(i),
          "DELETE FROM t%d WHERE n = 2".formatted(i),
          "CREATE UNIQUE INDEX code ON t%d (code)".formatted(i));
    }
    db.ingest().succeeded();
    db.assertSame("t0", "t1");
  }

  @Test
  void aWriteThatIsLoggedAsAStatementLeadsToANewCopy() throws SQLException {
    when(
        "t",
        "SET binlog_format = STATEMENT",
        "DELETE FROM @ WHERE id = 1",
        "SET binlog_format = ROW");
    assertThat(runCases()).containsExactly("t");
  }

  @Test
  void aTransactionThatWasPreparedBeforeTheCopyIsNotLost() throws SQLException {
    assumeTrue(MySqlServer.IS_MARIADB, "On MySQL the copy waits for the transaction");
    when("t");
    db.sql("XA START 'd'", "DELETE FROM t WHERE id = 1", "XA END 'd'", "XA PREPARE 'd'");
    db.ingest().succeeded();
    db.sql("XA COMMIT 'd'");
    db.ingest().succeeded();
    db.assertSame("t");
  }

  @Test
  void cascadesReachTheLake() throws SQLException {
    db.sql(
        "CREATE TABLE a (id INT PRIMARY KEY, note TEXT)",
        "CREATE TABLE b (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES a (id) ON DELETE"
            + " CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE c (id INT PRIMARY KEY, b INT, FOREIGN KEY (b) REFERENCES b (id) ON DELETE SET"
            + " NULL)",
        "INSERT INTO a VALUES (1, ''), (2, '')",
        "INSERT INTO b VALUES (1, 1), (2, 2)",
        "INSERT INTO c VALUES (1, 1), (2, 2)");
    String[] options = {"--exclude-tables", "a"};
    db.ingest(options).succeeded();
    db.sql("UPDATE a SET note = 'x'");
    assertThat(db.ingest(options).succeeded().err()).doesNotContain("will be read again, because");
    db.sql("UPDATE a SET id = 3 WHERE id = 2");
    assertThat(db.ingest(options).succeeded().err()).doesNotContain(".c will be read again");
    db.assertSame("b", "c");
    db.sql("DELETE FROM a WHERE id = 1");
    db.ingest(options).succeeded();
    db.assertSame("b", "c");
  }

  @Test
  void aTableThatEveryCopyMissesIsRefused() throws Exception {
    when("t");
    db.sql("SET binlog_row_image = MINIMAL");
    try (Child sluice = db.start("--follow")) {
      // With a pause between updates, a copy could end in time.
      long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
      while (sluice.isAlive() && System.nanoTime() - deadline < 0) {
        db.sql("UPDATE t SET n = n + 1", "DO SLEEP(0.005)");
      }
      assertThat(sluice.finish()).isEqualTo(3);
      assertThat(sluice.output())
          .contains("[SOURCE_REFUSED]", "10 times in a row", "binlog_row_image");
    }
  }

  @Test
  void thePolicyIsKept() throws SQLException {
    when("t");
    db.ingest().succeeded();
    db.sql("ALTER TABLE t ADD x INT", "UPDATE t SET x = 1, n = 1");
    db.ingest("--schema-changes", "fail").stopped(3, ErrorCode.SCHEMA_REFUSED);
    db.ingest("--schema-changes", "ignore").succeeded();
    assertThat(db.table("t").schema().findField("x")).isNull();
    assertThat(db.rows("t")).extracting(row -> row.getField("n")).containsExactly(1, 1, 1);
    db.sql("ALTER TABLE t DROP x");
    db.ingest().succeeded();
    db.sql(PARTITIONS.replace("@", "t"), "ALTER TABLE t DROP PARTITION low");
    assertThat(db.ingest("--schema-changes", "fail").stopped(3, ErrorCode.SNAPSHOT_NEEDED).err())
        .contains("--resnapshot");
    db.ingest("--schema-changes", "fail", "--resnapshot", db.database + ".t").succeeded();
    db.assertSame("t");
  }

  @Test
  void aTableWithoutAKeyLosesOneRowForEachEvent() throws SQLException {
    db.sql(
        "CREATE TABLE t (n INT, note TEXT)",
        "CREATE TABLE u (code INT NOT NULL UNIQUE, note TEXT)",
        "INSERT INTO t VALUES (1, 'a'), (1, 'a')",
        "INSERT INTO u VALUES (1, 'a')");
    db.ingest().succeeded();
    db.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b')", "UPDATE u SET code = 2");
    db.ingest().succeeded();
    db.assertSame("t", "u");
    db.sql(
        "DELETE FROM t WHERE n = 1 LIMIT 1",
        "UPDATE t SET note = NULL WHERE n = 1 LIMIT 1",
        "INSERT INTO t VALUES (3, 'c'), (3, 'c')",
        "DELETE FROM t WHERE n = 3 LIMIT 1",
        "ALTER TABLE t ADD x FLOAT",
        "UPDATE t SET x = 0.1 WHERE n = 2");
    assertThat(db.ingest().succeeded().err()).doesNotContain("read again", "did not have");
    db.assertSame("t");
    db.sql("ALTER TABLE t DROP note", "DELETE FROM t WHERE n < 3");
    assertThat(db.ingest().succeeded().err()).doesNotContain("read again", "did not have");
    db.assertSame("t");
    String key = db.database + ".t=n";
    db.ingest("--key", key, "--resnapshot", db.database + ".t").succeeded();
    db.sql("UPDATE t SET n = 5");
    db.ingest("--key", key).succeeded();
    db.assertSame("t");
  }
}
