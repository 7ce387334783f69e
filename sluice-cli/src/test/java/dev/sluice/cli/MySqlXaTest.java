package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The log has an XA transaction's rows when it is prepared. The lake must wait for its commit. */
@Tag("slow")
class MySqlXaTest {
  private static final String COPIED = "will be read again, because";

  @TempDir Path folder;
  private MySqlFixture db;
  private Connection branch;

  @BeforeEach
  void create() throws Exception {
    db = new MySqlFixture(folder);
    branch = db.server.connect(db.database);
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, note LONGTEXT)",
        "CREATE TABLE keyless (id INT)",
        "INSERT INTO t (id) VALUES (1), (2), (3)");
    db.ingest().succeeded();
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      branch.close();
      db.close();
    }
  }

  private void xa(String verb) throws SQLException {
    MySqlServer.execute(branch, "XA %s '%s'".formatted(verb, db.database));
  }

  private void prepare(String... statements) throws SQLException {
    xa("START");
    MySqlServer.execute(branch, statements);
    xa("END");
    xa("PREPARE");
  }

  /** Returns what the run said. */
  private String catchUp(String... options) throws SQLException {
    String said = db.ingest(options).succeeded().err();
    db.assertSame("t", "keyless");
    return said;
  }

  @Test
  void preparedRowsWaitForTheirOutcomeAcrossRunsWithNoCopy() throws Exception {
    for (String outcome : new String[] {"ROLLBACK", "COMMIT"}) {
      prepare(
          "DELETE FROM t WHERE id = 1",
          "UPDATE t SET note = 'a' WHERE id = 2",
          "UPDATE t SET note = 'b' WHERE id = 2",
          "INSERT INTO keyless VALUES (1), (1)");
      db.sql("INSERT INTO keyless VALUES (2)");
      catchUp();
      xa(outcome);
      assertThat(catchUp("--commit-rows", "1")).doesNotContain(COPIED);
    }
    assertThat(catchUp()).doesNotContain(COPIED);
  }

  @Test
  void aKillAmongTheRowsOfACommitLosesAndDoublesNone() throws Exception {
    prepare("INSERT INTO keyless SELECT a.id FROM t a, t b, t c, t d, t e", "DELETE FROM t");
    catchUp();
    xa("COMMIT");
    try (Child sluice = db.start("--follow", "--commit-rows", "5", "--rate-limit", "20")) {
      sluice.await("some rows", () -> db.written("keyless") > 0);
    }
    assertThat(db.written("keyless")).isLessThan(243);
    assertThat(catchUp()).doesNotContain(COPIED);
  }

  @Test
  void aTransactionTooLargeToHoldIsCopiedOnceItCommits() throws Exception {
    prepare("UPDATE t SET note = REPEAT('x', 2000000)");
    xa("ROLLBACK");
    assertThat(catchUp()).doesNotContain(COPIED);

    prepare("UPDATE t SET note = REPEAT('y', 2000000)");
    catchUp();
    xa("COMMIT");
    db.ingest("--schema-changes", "fail").stopped(3, ErrorCode.SNAPSHOT_NEEDED);
    assertThat(catchUp()).contains(".t " + COPIED).doesNotContain(".keyless " + COPIED);
  }

  @Test
  void aTableThatIsFirstCopiedWhileItsRowsArePreparedGetsThem() throws Exception {
    db.sql("CREATE TABLE late LIKE t");
    prepare("INSERT INTO late (id) VALUES (1)");
    catchUp("--exclude-tables", "late");
    if (MySqlServer.IS_MARIADB) {
      // On MySQL the copy would wait for the transaction.
      catchUp();
    }
    xa("COMMIT");
    catchUp();
    db.assertSame("late");
  }

  @Test
  void aPreparedWriteThatIsLoggedAsAStatementIsCopiedOnceItCommits() throws Exception {
    MySqlServer.execute(branch, "SET binlog_format = STATEMENT");
    prepare("DELETE FROM t WHERE id = 1");
    catchUp();
    xa("COMMIT");
    catchUp();
  }

  @Test
  void aPreparedCascadeReachesTheChildOnceItCommits() throws Exception {
    db.sql(
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "INSERT INTO parent VALUES (1), (2), (3)",
        "ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE");
    catchUp("--exclude-tables", "parent");
    prepare("DELETE FROM parent WHERE id = 1");
    catchUp("--exclude-tables", "parent");
    xa("COMMIT");
    catchUp("--exclude-tables", "parent");
  }
}
