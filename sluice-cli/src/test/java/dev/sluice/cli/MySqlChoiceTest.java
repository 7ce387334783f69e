package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which tables a pattern takes, and what other tools' work on the server does to them. */
@Tag("slow")
class MySqlChoiceTest {
  private static final String COPIED = "will be read again, because";

  @TempDir Path folder;
  private MySqlFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new MySqlFixture(folder);
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)");
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  /** An at sign stands for the database. */
  private void logAsStatements(String... statements) throws SQLException {
    db.sql("SET binlog_format = STATEMENT");
    for (String statement : statements) {
      db.sql(statement.replace("@", db.database));
    }
    db.sql("SET binlog_format = ROW", "USE " + db.database);
  }

  @Test
  void housekeepingThatIsLoggedAsStatementsCopiesNothing() throws Exception {
    db.sql(
        "CREATE DATABASE IF NOT EXISTS percona",
        "CREATE TABLE percona.checksums (db CHAR(64), tbl CHAR(64), cnt INT, PRIMARY KEY (db,"
            + " tbl))",
        "CREATE TABLE mysql.rds_%s (id INT PRIMARY KEY)".formatted(db.database),
        "CREATE DATABASE %s_other".formatted(db.database),
        "CREATE TABLE %s_other.%1$s (note TEXT)".formatted(db.database));
    db.ingest().succeeded();
    logAsStatements(
        "DELETE FROM `percona`.`checksums` WHERE db = '@' AND tbl = 't'",
        "REPLACE INTO `percona`.`checksums` (db, tbl, cnt) SELECT '@', 't', COUNT(*) FROM `@`.`t`"
            + " /*checksum table*/",
        "UPDATE `percona`.`checksums` SET cnt = 4 WHERE db = '@' AND tbl = 't'",
        "USE mysql",
        "INSERT INTO mysql.rds_@ (id) VALUES (1) ON DUPLICATE KEY UPDATE id = 2",
        "DELETE FROM rds_@",
        "USE @_other",
        "INSERT INTO @ VALUES ('@.example.com')");
    assertThat(db.ingest().succeeded().err()).doesNotContain(COPIED);

    for (String write :
        List.of(
            "DELETE FROM `@` /* here */ . t WHERE id = 1",
            "UPDATE percona.checksums, @.t SET id = 7 WHERE id = 2",
            "DELETE FROM percona.checksums, @.t USING percona.checksums, @.t WHERE id = 3")) {
      logAsStatements("USE percona", write);
      assertThat(db.ingest().succeeded().err()).as(write).contains(COPIED);
      db.assertSame("t");
    }
  }

  @Test
  void theWorkingTablesOfAnOnlineSchemaChangeAreLeftOut() throws Exception {
    List<String> shadows = List.of("_t_gho", "_t_ghc", "_t_20270101120000_del", "__t_new");
    for (String table : shadows) {
      db.sql(
          "CREATE TABLE %s LIKE t".formatted(table), "INSERT INTO %s VALUES (7)".formatted(table));
    }
    db.sql("CREATE TABLE _brand_new LIKE t", "INSERT INTO _brand_new VALUES (1)");
    assertThat(db.ingest().succeeded().err()).contains(shadows);
    assertThat(shadows).allMatch(table -> db.rows(table).isEmpty());

    db.sql("RENAME TABLE t TO _t_del, _t_gho TO t");
    db.ingest("--tables", "*,__t_new").succeeded();
    db.assertSame("t", "_brand_new", "__t_new");
    assertThat(db.rows("_t_del")).isEmpty();
  }

  private String logInWithNoRightToTheDatabase() throws SQLException {
    String user = "reader_" + db.database;
    db.sql(
        "CREATE TABLE hidden LIKE t",
        "INSERT INTO hidden VALUES (1)",
        "CREATE USER %s IDENTIFIED BY 's3cr2'".formatted(user),
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
        "GRANT LOCK TABLES ON %s.* TO %s"
            .formatted(MySqlServer.IS_MARIADB ? "none" : db.database, user),
        "GRANT SELECT ON t TO " + user);
    db.environment.putAll(Map.of("MYSQL_USER", user, "MYSQL_PASSWORD", "s3cr2"));
    return user;
  }

  private static String grantIn(Run run) {
    return run.stopped(3, ErrorCode.SOURCE_REFUSED)
        .err()
        .replaceFirst("(?s).*(GRANT SELECT ON \\S+ TO '[^']*'@'[^']*').*", "$1");
  }

  @Test
  void aTableThatTheUserMayNotSeeIsNotPassedOver() throws Exception {
    logInWithNoRightToTheDatabase();
    String wholeDatabase = grantIn(db.ingest());
    db.ingest("--tables", "t").succeeded();
    db.assertSame("t");

    String both = "t," + db.database + ".hidden";
    db.sql(grantIn(db.ingest("--tables", both)));
    db.ingest("--tables", both).succeeded();

    db.sql(wholeDatabase);
    db.ingest().succeeded();
    db.assertSame("t", "hidden");
  }

  @Test
  void aTableWhoseGrantIsRevokedIsNotTakenForDropped() throws Exception {
    String user = logInWithNoRightToTheDatabase();
    try (Child sluice = db.start("--tables", "t", "--follow", "--commit-interval", "200ms")) {
      sluice.await("the copy", () -> db.rows("t").size() == 3);
      db.sql("REVOKE SELECT ON t FROM " + user, "DELETE FROM t WHERE id = 1");
      sluice.await("a verdict", () -> sluice.output().matches("(?s).*(is gone|REFUSED).*"));
      assertThat(sluice.output()).doesNotContain("is gone");
      assertThat(sluice.finish()).isEqualTo(3);
    }
    db.sql("GRANT SELECT ON t TO " + user);
    db.ingest("--tables", "t").succeeded();
    db.assertSame("t");
  }

  @Test
  void aWriteThatIsKeptOutOfTheLogIsFoundByVerifyAndMendedByACopy() throws Exception {
    db.ingest().succeeded();
    db.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id = 1", "SET sql_log_bin = 1");
    db.ingest().succeeded();
    assertThat(db.verify("t").status()).isNotZero();
    db.ingest("--resnapshot", db.database + ".t").succeeded();
    db.assertSame("t");
  }
}
