package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.ErrorCode;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Slots and publications that someone else has made. */
@Tag("slow")
class PostgresGivenSlotTest {
  @TempDir Path folder;
  private PostgresFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new PostgresFixture(folder);
    db.sql(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
        "CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1)");
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  private void assertFollowed(String... options) throws Exception {
    db.ingest(options).succeeded();
    db.sql("DELETE FROM t WHERE id = 1; INSERT INTO u VALUES (7)");
    assertThat(db.ingest(options).succeeded().err()).doesNotContain("read again");
    db.assertSame("t", "u");
  }

  @Test
  void aPublicationMayBeOfAllTables() throws Exception {
    db.sql("CREATE PUBLICATION everything FOR ALL TABLES");
    assertFollowed("--publication", "everything");
  }

  @Test
  void aTableThatWasUnloggedForAWhileIsReadAgain() throws Exception {
    assertNoticed(
        "ALL TABLES", "ALTER TABLE t SET UNLOGGED; DELETE FROM t; ALTER TABLE t SET LOGGED");
  }

  @Test
  void soIsOneThatWasOutOfThePublishedSchema() throws Exception {
    assumeTrue(db.holds("current_setting('server_version_num')::int >= 150000"));
    assertNoticed(
        "TABLES IN SCHEMA public",
        "CREATE SCHEMA away; ALTER TABLE t SET SCHEMA away; DELETE FROM away.t; ALTER TABLE away.t"
            + " SET SCHEMA public");
  }

  private void assertNoticed(String published, String unseen) throws Exception {
    db.sql("CREATE PUBLICATION wide FOR " + published);
    db.ingest("--publication", "wide").succeeded();
    db.sql(unseen.split(";", -1));
    Run run = db.ingest("--publication", "wide").succeeded();
    db.assertSame("t", "u");
    assertThat(run.err()).containsOnlyOnce("read again");
  }

  @Test
  void aSlotMayBeOlderThanThePublication() throws Exception {
    db.sql(
        "SELECT pg_create_logical_replication_slot('older', 'pgoutput')",
        "INSERT INTO t VALUES (2)");
    assertFollowed("--slot", "older");
  }

  @Test
  void earlierChangesNeedAPublicationThatWasThereForThem() throws Exception {
    db.sql(
        "SELECT pg_create_logical_replication_slot('early', 'pgoutput')",
        "INSERT INTO t VALUES (2)");
    Run run = db.ingest("--slot", "early", "--start", "earliest");
    assertThat(run.stopped(2, ErrorCode.INVALID_ARGUMENT).err()).contains("--publication");
    assertThat(db.published()).isEmpty();
  }

  @Test
  void aSlotThatSendsPreparedTransactionsIsRefused() throws Exception {
    db.sql("SELECT pg_create_logical_replication_slot('phased', 'pgoutput', false, true)");
    assertThat(db.ingest("--slot", "phased").stopped(3, ErrorCode.SOURCE_REFUSED).err())
        .contains("two_phase");
    assertThat(db.published()).isEmpty();
  }

  @Test
  void aPositionThatTheSlotHasPassedIsRefused() throws Exception {
    db.sql(
        "CREATE PUBLICATION theirs FOR TABLE t, u",
        "SELECT pg_create_logical_replication_slot('passed', 'pgoutput')");
    for (String start : new String[] {"0/0", "0/10", "FF/0"}) {
      Run run = db.ingest("--slot", "passed", "--publication", "theirs", "--start", start);
      assertThat(run.stopped(2, ErrorCode.INVALID_ARGUMENT).err()).contains("--start");
    }
  }
}
