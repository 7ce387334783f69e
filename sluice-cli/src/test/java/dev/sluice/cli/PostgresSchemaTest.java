package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each case is DDL on a table of its own, which starts with the same columns and rows. */
@Tag("slow")
class PostgresSchemaTest {
  /** After these the lake's rows are still right, and no table may be read again. */
  private static final List<String> HARMLESS =
      List.of(
          "ALTER TABLE @ ADD c int; INSERT INTO @ VALUES (9, 9, 'i', 9, 'ok', 9)",
          "ALTER TABLE @ ADD c int; ALTER TABLE @ ALTER c SET DEFAULT 4",
          "UPDATE @ SET n = 7; ALTER TABLE @ DROP s; UPDATE @ SET n = 8 WHERE id = 1",
          "ALTER TABLE @ DROP s, ADD c int; UPDATE @ SET c = 8 WHERE id = 1",
          "ALTER TABLE @ ALTER s TYPE text; UPDATE @ SET s = repeat('x', 30) WHERE id = 1",
          "ALTER TABLE @ ALTER d TYPE numeric(20,2); UPDATE @ SET d = 1e17 WHERE id = 1",
          "ALTER TABLE @ ALTER n DROP NOT NULL; UPDATE @ SET n = NULL WHERE id = 1",
          "ALTER TABLE @ ALTER n DROP NOT NULL; UPDATE @ SET n = NULL; UPDATE @ SET n = 5; ALTER"
              + " TABLE @ ALTER n SET NOT NULL",
          "ALTER TYPE @_mood ADD VALUE 'new' BEFORE 'ok' | UPDATE @ SET m = 'new' WHERE id = 2",
          "TRUNCATE @; INSERT INTO @ VALUES (9, 9)",
          "TRUNCATE @",
          "REINDEX TABLE CONCURRENTLY @",
          "VACUUM FULL @ | CREATE INDEX ON @ (n) | ANALYZE @",
          "ALTER TABLE @ RENAME TO @_away; DELETE FROM @_away WHERE id = 1; ALTER TABLE @_away"
              + " RENAME TO @",
          "ALTER TABLE @ REPLICA IDENTITY FULL; UPDATE @ SET id = 20 WHERE id = 2",
          "parted: CREATE TABLE @_c PARTITION OF @ FOR VALUES FROM (20) TO (30) | UPDATE @ SET id ="
              + " 21 WHERE id = 1",
          "parted: CREATE TABLE @_c PARTITION OF @ DEFAULT; INSERT INTO @ VALUES (50, 1)",
          "UPDATE @ SET n = 7; ALTER TABLE @ RENAME s TO t; UPDATE @ SET t = 'z' WHERE id = 1",
          "parted: TRUNCATE @_a",
          "parted: DROP TABLE @_a",
          "parted: ALTER TABLE @ DETACH PARTITION @_a; DELETE FROM @_a WHERE id = 1; ALTER TABLE @"
              + " ATTACH PARTITION @_a FOR VALUES FROM (0) TO (3)",
          "parted: UPDATE @ SET n = 7 | ALTER TABLE @ DETACH PARTITION @_a | UPDATE @_a SET n = 8",
          "parted: CREATE TABLE @_c (LIKE @); ALTER TABLE @ ATTACH PARTITION @_c FOR VALUES FROM"
              + " (20) TO (30) | INSERT INTO @ VALUES (25, 1)",
          "parted: CREATE TABLE @_c (LIKE @); INSERT INTO @_c VALUES (25, 1); ALTER TABLE @ ATTACH"
              + " PARTITION @_c FOR VALUES FROM (20) TO (30) | UPDATE @ SET n = 2");

  /** These change rows with no event. */
  private static final List<String> SILENT =
      List.of(
          "ALTER TABLE @ ADD c int NOT NULL DEFAULT 4",
          "ALTER TABLE @ ADD c int DEFAULT 4; ALTER TABLE @ ALTER c DROP DEFAULT | VACUUM FULL @",
          "ALTER TABLE @ ADD c float8 DEFAULT random()",
          "ALTER TABLE @ ADD c serial",
          "ALTER TABLE @ DROP s; ALTER TABLE @ ADD s varchar(10)",
          "ALTER TABLE @ DROP m | ALTER TABLE @ ADD m @_mood",
          "ALTER TABLE @ ADD c int; UPDATE @ SET c = 1; ALTER TABLE @ DROP c; ALTER TABLE @ ADD c"
              + " int",
          "ALTER TABLE @ ADD c int; UPDATE @ SET c = 1; ALTER TABLE @ RENAME c TO e; ALTER TABLE @"
              + " ADD c int",
          "ALTER TABLE @ ALTER n TYPE int USING n * 100",
          "ALTER TABLE @ ALTER id TYPE bigint; INSERT INTO @ VALUES (1e12, 1)",
          "UPDATE @ SET s = 'abc'; ALTER TABLE @ ALTER s TYPE int USING length(s)",
          "ALTER TABLE @ ALTER d TYPE numeric(10,1)",
          "ALTER TABLE @ ALTER d TYPE numeric",
          "ALTER TYPE @_mood RENAME VALUE 'ok' TO 'fine'",
          "ALTER TYPE @_mood ADD VALUE 'typo' | UPDATE @ SET m = 'typo'; ALTER TYPE @_mood RENAME"
              + " VALUE 'typo' TO 'right'",
          "UPDATE @ SET n = 3; ALTER TABLE @ ALTER m TYPE text USING m || '!'; DROP TYPE @_mood",
          "ALTER TABLE @ DROP CONSTRAINT @_pkey, ADD PRIMARY KEY (n); UPDATE @ SET id = 1",
          "ALTER TABLE @ DROP CONSTRAINT @_pkey, REPLICA IDENTITY FULL; INSERT INTO @ VALUES (1,"
              + " 9); DELETE FROM @ WHERE n = 9; ALTER TABLE @ ADD PRIMARY KEY (id)",
          "ALTER TABLE @ DROP CONSTRAINT @_pkey, REPLICA IDENTITY FULL; INSERT INTO @ VALUES (1,"
              + " 9)",
          "UPDATE @ SET n = 3; DROP TABLE @; CREATE TABLE @ (id int PRIMARY KEY, n int); INSERT"
              + " INTO @ VALUES (8, 8)",
          "ALTER PUBLICATION $slot DROP TABLE @; DELETE FROM @ WHERE id = 1; ALTER PUBLICATION"
              + " $slot ADD TABLE @",
          "parted: CREATE TABLE @_c (LIKE @); INSERT INTO @_c VALUES (25, 1); ALTER TABLE @ ATTACH"
              + " PARTITION @_c DEFAULT",
          "parted: CREATE TABLE @_c PARTITION OF @ DEFAULT; INSERT INTO @ VALUES (25, 1); DROP"
              + " TABLE @_c",
          "parted: CREATE TABLE @_c PARTITION OF @ DEFAULT; INSERT INTO @ VALUES (25, 1) | TRUNCATE"
              + " @_c",
          "parted: ALTER TABLE @ ADD c int DEFAULT 4");

  private static final List<String> CASES =
      Stream.concat(HARMLESS.stream(), SILENT.stream()).toList();

  @TempDir Path folder;
  private PostgresFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new PostgresFixture(folder);
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  private void createTable(String name, boolean parted) throws SQLException {
    String partitions =
        " PARTITION BY RANGE (id); CREATE TABLE @_a PARTITION OF @ FOR VALUES FROM (0) TO (3);"
            + " CREATE TABLE @_b PARTITION OF @ FOR VALUES FROM (3) TO (20)";
    db.sql(
        ("CREATE TYPE @_mood AS ENUM ('ok'); CREATE TABLE @ (id int PRIMARY KEY, n int NOT NULL, s"
                + " varchar(10), d numeric(10,2), m @_mood)"
                + (parted ? partitions : "")
                + "; INSERT INTO @ SELECT i, i, 'row', i + 0.25, 'ok' FROM generate_series(1, 4) i")
            .replace("@", name));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ddlNeverLeadsToDrift(boolean whileRunning) throws Exception {
    for (int i = 0; i < CASES.size(); i++) {
      createTable("t" + i, CASES.get(i).startsWith("parted:"));
    }
    db.sql("CREATE TABLE zz (id int PRIMARY KEY); INSERT INTO zz VALUES (1)");
    String log;
    if (whileRunning) {
      try (Child sluice = db.start("--follow", "--commit-interval", "1s")) {
        sluice.await("the copy", () -> db.column("zz", "id").size() == 1);
        alterAll();
        sluice.await("the lake to agree", this::agrees);
        assertThat(sluice.stop()).isZero();
        log = sluice.output();
      }
    } else {
      db.ingest().succeeded();
      alterAll();
      log = db.ingest().succeeded().err();
    }
    List<String> unexpected = new ArrayList<>();
    for (int i = 0; i < CASES.size(); i++) {
      db.assertSame("t" + i);
      // While running, a review between two statements of a case may tell a different story.
      if ((!whileRunning || !CASES.get(i).contains(" | "))
          && log.contains("public.t%d will be read again".formatted(i)) != i >= HARMLESS.size()) {
        unexpected.add(CASES.get(i));
      }
    }
    assertThat(unexpected).as("the cases that were copied and are harmless, or neither").isEmpty();
    assertThat(db.table("t5").schema().findType("d")).isEqualTo(Types.DecimalType.of(20, 2));
    assertThat(db.column("t2", "s"))
        .as("a dropped column stays, and gets NULL")
        .containsExactlyInAnyOrder(null, null, null, null);
  }

  private void alterAll() throws SQLException {
    String slot = db.slots().get(0);
    for (int i = 0; i < CASES.size(); i++) {
      db.sql(
          CASES
              .get(i)
              .replace("parted:", "")
              .replace("@", "t" + i)
              .replace("$slot", slot)
              .split(" \\| "));
    }
  }

  private boolean agrees() throws SQLException {
    try {
      for (int i = CASES.size() - 1; i >= 0; i--) {
        db.assertSame("t" + i);
      }
      return true;
    } catch (AssertionError e) {
      return false;
    }
  }

  @Test
  void thePolicyFailRefusesAndIgnoreLeavesNewColumnsOut() throws Exception {
    createTable("t", false);
    db.ingest().succeeded();
    db.sql("ALTER TABLE t ADD c int; UPDATE t SET c = 1, n = 0");
    assertThat(db.ingest("--schema-changes", "fail").stopped(3, ErrorCode.SCHEMA_REFUSED).err())
        .contains("new column \"c\"");
    db.ingest("--schema-changes", "ignore").succeeded();
    assertThat(db.table("t").schema().findField("c")).isNull();
    db.assertSame("(SELECT id, n FROM t) t", db.table("t"));

    // The lake lacks what was ignored, so following the column from now on takes a copy.
    db.ingest().succeeded();
    db.assertSame("t");

    db.sql("ALTER TABLE t ALTER n TYPE int USING id");
    assertThat(db.ingest("--schema-changes", "fail").stopped(3, ErrorCode.SNAPSHOT_NEEDED).err())
        .contains("--resnapshot " + db.database + ".t");
    db.ingest("--schema-changes", "fail", "--resnapshot", db.database + ".t").succeeded();
    db.assertSame("t");
  }

  @Test
  void patternsChooseTablesAndOnlyThoseArePublished() throws Exception {
    createTable("orders", true);
    db.sql(
        "CREATE TABLE parent (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);"
            + " CREATE TABLE child () INHERITS (parent)",
        "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)",
        "CREATE SCHEMA crm; CREATE TABLE crm.people (id int PRIMARY KEY); INSERT INTO crm.people"
            + " VALUES (1)");
    String tables = "public.*,ONLY public.parent";
    assertThat(db.ingest("--tables", tables, "--exclude-tables", "*.child").succeeded().err())
        .contains("generated column \"twice\"");
    assertThat(db.published()).containsExactlyInAnyOrder("orders", "parent");
    db.assertSame("(SELECT id FROM ONLY parent) t", db.table("parent"));

    db.sql("DELETE FROM child; DELETE FROM orders WHERE id = 1");
    db.ingest("--tables", db.database + "_crm.*,ONLY public.parent").succeeded();
    assertThat(db.published()).containsExactlyInAnyOrder("people", "parent");
    db.assertSame(
        "crm.people", db.lake().table(TableIdentifier.of(db.database + "_crm", "people")));

    db.sql("DELETE FROM orders WHERE id = 4");
    db.ingest("--tables", "public.orders").succeeded();
    db.assertSame("orders");
  }

  @Test
  void keysThatOnlyThePartitionsHaveCanBeNamed() throws Exception {
    db.sql(
        "CREATE TABLE t (id int, n int, big text) PARTITION BY LIST (id)",
        "CREATE TABLE p PARTITION OF t (PRIMARY KEY (id)) DEFAULT");
    db.sql("INSERT INTO t VALUES (1, 0, %s)".formatted(PostgresValuesTest.LARGE));
    db.sql("CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u SELECT generate_series(1, 300)");
    String[] options = {
      "--key",
      db.database + ".t=id",
      "--rate-limit",
      db.database + ".u=100",
      "--commit-interval",
      "200ms"
    };
    try (Child sluice = db.start(options)) {
      sluice.await("the copy", () -> db.column("t", "id").size() == 1);
      db.sql("UPDATE t SET id = 2, n = 1");
      assertThat(sluice.finish()).as(sluice.output()).isZero();
    }
    db.ingest(options).succeeded();
    db.assertSame("t");
  }

  @Test
  void aKeyThatIsNamedForAKeylessTableIsNeededOnEveryRun() throws Exception {
    db.sql(
        "CREATE TABLE t (a int, b text); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES"
            + " (1, 'x'), (1, 'x')");
    db.ingest().succeeded();
    db.sql("INSERT INTO t VALUES (1, 'x')");
    db.ingest().succeeded();
    db.assertSame("t");

    db.sql("TRUNCATE t; INSERT INTO t VALUES (1, 'x'), (2, 'y')", "UPDATE t SET a = 3 WHERE a = 1");
    db.ingest("--key", db.database + ".t=a").succeeded();
    db.sql("DELETE FROM t WHERE a = 2");
    assertThat(db.ingest().stopped(3, ErrorCode.SNAPSHOT_NEEDED).err()).contains("--key");
    db.ingest("--key", db.database + ".t=a").succeeded();
    db.assertSame("t");
  }
}
