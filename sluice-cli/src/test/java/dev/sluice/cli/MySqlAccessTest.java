package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class MySqlAccessTest {
  @TempDir Path folder;

  private MySqlFixture withOneTable() throws Exception {
    MySqlFixture db = new MySqlFixture(folder);
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)");
    return db;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mysql://me:s3cr@db/shop",
        "mysql://db/shop?password=s3cr",
        "mysql://db/shop?keyStorePassword=s3cr",
        "mysql://db",
        "mysql://db:99999/shop",
        "mysql://db/shop?s3cr=1",
        "mysql://db/shop?ssl-mode=s3cr"
      })
  void aBadAddressIsRefusedAndNotRepeated(String uri) {
    String loopback = uri.replace("db", "127.0.0.1");
    assertThat(
            Run.of(Map.of(), "", false, "ingest", loopback, "--warehouse", folder.toString())
                .stopped(2, ErrorCode.INVALID_ARGUMENT)
                .err())
        .doesNotContain("s3cr");
  }

  @Test
  void everyMissingSettingAndGrantIsNamed() throws Exception {
    try (MySqlServer server =
            new MySqlServer(
                false, "--skip-log-bin", "--binlog-format=MIXED", "--binlog-row-image=MINIMAL");
        MySqlFixture db = new MySqlFixture(server, folder)) {
      db.sql("REVOKE ALL PRIVILEGES, GRANT OPTION FROM " + MySqlServer.USER);
      assertThat(db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED).err())
          .contains(
              "log_bin is OFF",
              "binlog_format is MIXED",
              "binlog_row_image is MINIMAL",
              "GRANT REPLICATION SLAVE",
              "GRANT REPLICATION CLIENT",
              "GRANT SELECT");
      db.environment.put("MYSQL_PASSWORD", "s3cr, but wrong");
      assertThat(db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED).err()).contains("MYSQL_PASSWORD");
    }
  }

  @Test
  void aReplicaThatKeepsItsSourcesChangesOutOfItsLogIsRefused() throws Exception {
    try (MySqlServer server =
            new MySqlServer(
                false, "--log-bin=log", "--binlog-format=ROW", "--log-slave-updates=OFF");
        MySqlFixture db = new MySqlFixture(server, folder)) {
      db.sql("CREATE TABLE t (id INT PRIMARY KEY)");
      db.ingest().succeeded();
      db.sql(
          MySqlServer.IS_MARIADB
              ? "SET GLOBAL gtid_slave_pos = '7-2-1'"
              : "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = "
                  + server.port);
      assertThat(db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED).err())
          .contains("it is a replica", "_updates must be ON");
    }
  }

  @Test
  void theDocumentedGrantsAreEnoughAndTlsIsChecked() throws Exception {
    try (MySqlFixture db = withOneTable()) {
      db.sql(
          "CREATE USER careful IDENTIFIED BY 's3cr2' REQUIRE X509",
          "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO careful",
          "GRANT SELECT%s ON %s.* TO careful"
              .formatted(MySqlServer.IS_MARIADB ? "" : ", LOCK TABLES", db.database));
      db.environment.putAll(Map.of("MYSQL_USER", "careful", "MYSQL_PASSWORD", "s3cr2"));
      db.query = "?ssl-mode=disabled";
      db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED);
      db.query = "?ssl-ca=" + db.server.certificate("stranger");
      db.ingest().stopped(1, ErrorCode.SOURCE_FAILED);
      db.query = "?ssl-mode=verify_identity&ssl-ca=" + db.server.folder.resolve("server.pem");
      db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED);
      db.query += "&ssl-keystore=" + db.server.folder.resolve("client.p12");
      db.environment.put("MYSQL_KEYSTORE_PASSWORD", MySqlServer.PASSWORD);
      db.ingest().succeeded();
      db.sql("INSERT INTO t VALUES (2)");
      db.ingest().succeeded();
      db.assertSame("t");
    }
  }

  @Test
  void aTableThatCannotBeFollowedIsRefused() throws Exception {
    try (MySqlFixture db = withOneTable()) {
      db.query = "?ssl-mode=disabled";
      db.sql("CREATE TABLE old (id INT) ENGINE=MyISAM");
      assertThat(db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED).err())
          .contains("MyISAM", "--exclude-tables");
      db.ingest("--exclude-tables", "old").succeeded();
      db.sql("INSERT INTO old VALUES (1)", "INSERT INTO t VALUES (2)");
      db.ingest("--exclude-tables", "old").succeeded();
      db.assertSame("t");
    }
  }

  @Test
  void aPurgedLogIsRefusedUntilTheTablesAreCompared() throws Exception {
    try (MySqlFixture db = withOneTable()) {
      db.ingest().succeeded();
      String read = last(db.texts("SHOW BINARY LOGS"));
      db.sql("DELETE FROM t", "INSERT INTO t VALUES (2)", "FLUSH BINARY LOGS");
      // The server keeps a file until it has noticed that its reader is gone, and has synced it.
      while (db.texts("SHOW BINARY LOGS").contains(read)) {
        db.sql(
            "FLUSH ENGINE LOGS",
            "PURGE BINARY LOGS TO '" + last(db.texts("SHOW BINARY LOGS")) + "'",
            "DO SLEEP(0.1)");
      }
      assertThat(db.ingest().stopped(3, ErrorCode.POSITION_LOST).err())
          .contains(read, "--resnapshot all");
      db.ingest("--resnapshot", "all").succeeded();
      db.sql("INSERT INTO t VALUES (3)");
      db.ingest().succeeded();
      db.assertSame("t");
    }
  }

  private static String last(List<String> names) {
    return names.get(names.size() - 1);
  }

  @Test
  void aServerThatRestartsIsFollowedAndOneWhoseLogWasResetIsNot() throws Exception {
    try (MySqlServer server =
            new MySqlServer(
                false,
                "--log-bin=log",
                "--binlog-format=ROW",
                "--binlog-checksum=NONE",
                "--binlog-row-metadata=FULL");
        MySqlFixture db = new MySqlFixture(server, folder)) {
      String reset = MySqlServer.IS_MARIADB ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS";
      db.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)", reset);
      try (Child sluice = db.start("--follow", "--commit-interval", "100ms")) {
        sluice.await("the copy", () -> sluice.output().contains("\"batch\":"));
        db.sql("INSERT INTO t VALUES (2)");
        sluice.await("the row", () -> db.rows("t").size() == 2);
        server.kill();
        sluice.await("the failure", () -> sluice.output().contains("[SOURCE_FAILED]"));
        server.start();
        db.reconnect();
        db.sql("INSERT INTO t VALUES (3)");
        sluice.await("the next row", () -> db.rows("t").size() == 3);
      }
      db.ingest().succeeded();
      db.assertSame("t");
      db.sql(reset, "INSERT INTO t VALUES (4)");
      assertThat(db.ingest().stopped(3, ErrorCode.POSITION_LOST).err()).contains("reset");
    }
  }
}
