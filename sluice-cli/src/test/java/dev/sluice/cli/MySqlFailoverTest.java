package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A primary and a replica, of MariaDB and of MySQL. */
@Tag("slow")
class MySqlFailoverTest {
  @TempDir Path folder;

  private static MySqlServer server(boolean oracle, int id) throws Exception {
    return oracle
        ? MySqlServer.ofOracle(
            "--server-id=" + id,
            "--log-bin=log" + id,
            "--gtid-mode=ON",
            "--enforce-gtid-consistency=ON")
        : new MySqlServer(
            true,
            "--server-id=" + id,
            "--log-bin=log" + id,
            "--binlog-format=ROW",
            "--log-slave-updates");
  }

  private static int journalOn(MySqlServer server, MySqlFixture db) throws SQLException {
    try (Connection connection = server.connect(db.database);
        ResultSet row = connection.createStatement().executeQuery("SELECT COUNT(*) FROM journal")) {
      row.next();
      return row.getInt(1);
    }
  }

  private static void awaitJournal(Child sluice, MySqlFixture db, int more) throws Exception {
    int goal = journalOn(db.server, db) + more;
    sluice.await("the writes", () -> db.rows("journal").size() >= goal);
  }

  private static void promote(MySqlServer replica, MySqlFixture db) throws SQLException {
    replica.sql("STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF");
    db.server = replica;
    db.reconnect();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPromotedReplicaIsFollowedWithNoCopyUnlessItLacksChanges(boolean oracle) throws Exception {
    try (MySqlServer primary = server(oracle, 1);
        MySqlServer replica = server(oracle, 2)) {
      replica.replicate(primary);
      try (MySqlFixture db = new MySqlFixture(primary, folder)) {
        db.sql(
            "CREATE TABLE t (id INT PRIMARY KEY, n INT)",
            "CREATE TABLE journal (n INT)",
            "CREATE TABLE still (id INT PRIMARY KEY)",
            "INSERT INTO still VALUES (1)");
        db.fill("t", 100, "n - 1, 0");
        failOverUnderWrites(db, primary, replica);
        failBackToAServerThatIsBehind(db, primary, replica);
      }
    }
  }

  /** The replica starts from a backup, so its own log lacks the first transactions. */
  @Test
  void aReplicaThatWasRestoredFromABackupIsFollowed() throws Exception {
    try (MySqlServer primary = server(true, 1);
        MySqlServer replica = server(true, 2);
        MySqlFixture db = new MySqlFixture(primary, folder)) {
      String[] backup = {
        "CREATE TABLE " + db.database + ".journal (n INT)",
        "INSERT INTO " + db.database + ".journal VALUES (1)"
      };
      primary.sql("RESET BINARY LOGS AND GTIDS");
      primary.sql(backup);
      replica.sql("CREATE DATABASE " + db.database);
      replica.sql(backup);
      replica.sql(
          "RESET BINARY LOGS AND GTIDS",
          "SET GLOBAL gtid_purged = '%s'".formatted(db.texts("SELECT @@gtid_executed").get(0)));
      replica.follow(primary);
      db.ingest("--source-id", "shop").succeeded();
      db.sql("INSERT INTO journal VALUES (2)");
      db.ingest("--source-id", "shop").succeeded();
      db.sql("INSERT INTO journal VALUES (3)");
      replica.sql(
          "DO WAIT_FOR_EXECUTED_GTID_SET('%s', 60)"
              .formatted(db.texts("SELECT @@gtid_executed").get(0)));
      promote(replica, db);
      assertThat(db.ingest("--source-id", "shop").succeeded().err())
          .contains("is another server")
          .doesNotContain("read again");
      assertThat(db.rows("journal")).hasSize(3);
    }
  }

  /** Sluice is cut off first, as by a network, so the replica has changes that the lake lacks. */
  private static void failOverUnderWrites(MySqlFixture db, MySqlServer primary, MySqlServer replica)
      throws Exception {
    try (Relay relay = new Relay(primary.port)) {
      db.hosts = "127.0.0.1:%d,127.0.0.1:%d".formatted(relay.port(), replica.port);
      try (Child sluice =
          db.start("--follow", "--commit-interval", "200ms", "--source-id", "shop")) {
        sluice.await("the copy", () -> db.rows("t").size() == 100);
        try (Writes writes = new Writes(primary.connect(db.database), 1000)) {
          awaitJournal(sluice, db, 200);
          primary.sql("FLUSH BINARY LOGS");
          awaitJournal(sluice, db, 50);
          relay.close();
          int cut = writes.commits.get();
          sluice.await("the replica", () -> journalOn(replica, db) > cut + 50);
          primary.kill();
        }
        promote(replica, db);
        try (Writes writes = new Writes(replica.connect(db.database), 1_000_000)) {
          awaitJournal(sluice, db, 100);
        }
        awaitJournal(sluice, db, 0);
        assertThat(sluice.stop()).as(sluice.output()).isZero();
        assertThat(sluice.output()).contains("is another server").doesNotContain("read again");
      }
    }
    db.hosts = null;
    db.assertSame("t", "journal", "still");
  }

  private static void failBackToAServerThatIsBehind(
      MySqlFixture db, MySqlServer behind, MySqlServer current) throws Exception {
    current.kill();
    behind.start();
    db.server = behind;
    db.reconnect();
    assertThat(db.ingest("--source-id", "shop").stopped(3, ErrorCode.POSITION_LOST).err())
        .contains("--resnapshot all");
    db.ingest("--source-id", "shop", "--resnapshot", "all").succeeded();
    db.sql("DELETE FROM t WHERE id < 5");
    db.ingest("--source-id", "shop").succeeded();
    db.assertSame("t", "journal", "still");
  }
}
