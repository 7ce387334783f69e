package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lake.Lake;
import dev.sluice.testkit.lake.TableRows;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rows that a process could not hold as often as it would need to, or at all. */
@Tag("slow")
class LargeRowTest {
  @TempDir Path folder;
  private String uri;
  private Map<String, String> environment;

  /** Returns the output. The heap is about what the launcher gives for this much memory. */
  private String sluice(int status, String... arguments) throws Exception {
    Map<String, String> small = new HashMap<>(environment);
    small.put("_JAVA_OPTIONS", "-Xmx160m -Xmn20m");
    List<String> all =
        Stream.concat(Stream.of(arguments), Stream.of("--warehouse=lake", "--memory=384m"))
            .toList();
    try (Child child = Child.java(folder, small, Main.class, all)) {
      assertThat(child.finish()).as(child.output()).isEqualTo(status);
      return child.output();
    }
  }

  private void ingest() throws Exception {
    sluice(0, "ingest", uri, "--dead-letter=bad.events");
  }

  private List<String> deadLetters() {
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      return TableRows.current(lake.table(TableIdentifier.of("bad", "events"))).stream()
          .map(row -> row.getField("place") + ": " + row.getField("cause"))
          .toList();
    }
  }

  private void assertRejected(String... keys) {
    assertThat(deadLetters())
        .allMatch(letter -> letter.matches(".*\\.t, id .*column \"body\": its row is over .*"))
        .map(letter -> letter.replaceFirst(".*, id \"(\\d+)\".*", "$1"))
        .containsExactlyInAnyOrder(keys);
  }

  @Test
  void inPostgresEachIsABadEventAndTheSourceGoesOn() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      uri = db.uri();
      environment = db.environment;
      db.sql(
          "CREATE TABLE t (body text COMPRESSION lz4, id int PRIMARY KEY, note text)",
          "INSERT INTO t VALUES ('a', 1, NULL), (repeat('x', 200 << 20), 2, E'a\\tb'), ('c', 3,"
              + " '')");
      assertThat(sluice(3, "ingest", uri)).contains("[BAD_EVENT]", "public.t, id \"2\"");
      ingest();
      assertRejected("2");
      assertThat(sluice(3, "verify", db.database + ".t", "--against", uri))
          .doesNotContain("heap")
          .contains("id");

      db.sql(
          "INSERT INTO t VALUES (repeat('y', 64 << 20), 4, NULL)",
          // The log leaves the unchanged value out, so it is looked up.
          "UPDATE t SET note = 'seen' WHERE id = 2",
          "SELECT pg_logical_emit_message(true, 'other', repeat('m', 64 << 20))",
          // The heap has room for these, but only one at a time.
          "INSERT INTO t SELECT repeat('z', 9 << 20), n FROM generate_series(5, 9) n");
      ingest();
      assertRejected("2", "2", "4");

      db.sql(
          "ALTER TABLE t REPLICA IDENTITY FULL",
          "UPDATE t SET body = 'mended' WHERE id = 4",
          "DELETE FROM t WHERE id = 2");
      ingest();
      assertRejected("2", "2", "4");
      db.assertSame("t");
    }
  }

  @Test
  void inPostgresALongKeyIsKeptWhenTheValuesBeforeItLeaveNoRoom() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      uri = db.uri();
      environment = db.environment;
      db.sql(
          "CREATE TABLE t (body text COMPRESSION lz4, id text COMPRESSION lz4 PRIMARY KEY)",
          // An index takes such a key, because it compresses well.
          "INSERT INTO t VALUES (repeat('x', 10000000), repeat('k', 600000)), ('small', 'z')");
      sluice(0, "ingest", uri, "--dead-letter=bad.events", "--commit-rows=1");
      assertThat(deadLetters())
          .singleElement()
          .asString()
          .contains(".t, id \"kkk", "its key is over");
      assertThat(db.column("t", "id")).hasSize(1);
    }
  }

  @Test
  void inMySqlEachIsABadEventAndTheSourceGoesOn() throws Exception {
    try (MySqlServer server =
            new MySqlServer(
                false, "--log-bin=log", "--binlog-format=ROW", "--max-allowed-packet=1g");
        MySqlFixture db = new MySqlFixture(server, folder)) {
      uri = server.address() + "/" + db.database + "?ssl-mode=disabled";
      environment = db.environment;
      db.query = "?ssl-mode=disabled";
      db.sql(
          "CREATE TABLE t (body LONGTEXT, id INT PRIMARY KEY, note LONGBLOB)",
          "INSERT INTO t VALUES ('a', 1, NULL), (REPEAT('x', 64 << 20), 2, 'b'), (NULL, 3, '')");
      ingest();
      assertRejected("2");
      assertThat(sluice(3, "verify", db.database + ".t", "--against", uri))
          .doesNotContain("heap")
          .contains("id");

      db.sql(
          "UPDATE t SET body = 'mended' WHERE id = 2",
          "INSERT INTO t VALUES (REPEAT('y', 170 << 20), 4, NULL), (REPEAT('z', 9 << 20), 5,"
              + " NULL)",
          "UPDATE t SET note = 'seen' WHERE id = 5",
          "DELETE FROM t WHERE id = 4");
      if (!MySqlServer.IS_MARIADB) {
        db.sql("SET binlog_transaction_compression = ON");
      }
      db.fill("t", 4, "REPEAT('w', 9 << 20), 10 + n, NULL");
      db.sql("UPDATE t SET note = 'seen' WHERE id > 10");
      ingest();
      assertRejected("2", "4");

      db.sql(
          "XA START 'x'",
          "INSERT INTO t VALUES (REPEAT('x', 24 << 20), 6, NULL), ('small', 7, NULL)",
          "XA END 'x'",
          "XA PREPARE 'x'",
          "XA COMMIT 'x'");
      ingest();
      assertRejected("2", "4", "6");
      db.sql("DELETE FROM t WHERE id = 6");
      db.assertSame("t");
    }
  }
}
