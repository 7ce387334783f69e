package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Oracle's MySQL, set to send each transaction well before it shows it. */
@Tag("slow")
class MySqlLateCommitTest {
  private static final int WRITES = 12;

  @TempDir Path folder;

  @Test
  void noChunkOrCheckIsOlderThanTheLog() throws Exception {
    try (MySqlServer server =
            MySqlServer.ofOracle("--sync-binlog=0", "--innodb-native-foreign-keys=ON");
        MySqlFixture db = new MySqlFixture(server, folder)) {
      db.sql(
          "CREATE TABLE a (id INT PRIMARY KEY)",
          "CREATE TABLE b (id INT PRIMARY KEY, a INT, n INT, FOREIGN KEY (a) REFERENCES a (id) ON"
              + " DELETE CASCADE)");
      db.fill("a", 100, "n");
      db.fill("b", 60_000, "n, 1 + n MOD 100, 0");
      db.sql("SET GLOBAL binlog_group_commit_sync_delay = 400000");
      try (Child sluice =
          db.start("--follow", "--commit-interval", "100ms", "--rate-limit", "8000")) {
        sluice.await("the copy", () -> db.written("b") > 0);
        for (int i = 1; i <= WRITES; i++) {
          db.sql("UPDATE b SET n = 1 WHERE a = " + i, "DELETE FROM a WHERE id = " + (50 + i));
        }
        sluice.await("the deletes", () -> db.rows("a").size() == 100 - WRITES);
        assertThat(sluice.stop()).as(sluice.output()).isZero();
        assertThat(sluice.output()).doesNotContain("read again");
      }
      db.ingest().succeeded();
      db.assertSame("a", "b");
    }
  }
}
