package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Which tables a pattern takes, and those that the lake could not hold as the source shows them.
 */
@Tag("slow")
class PostgresChoiceTest {
  private static final String CITIES =
      "CREATE TABLE cities (id int PRIMARY KEY); INSERT INTO cities VALUES (1)";
  private static final String CAPITALS =
      "CREATE TABLE capitals (PRIMARY KEY (id)) INHERITS (cities);"
          + " INSERT INTO capitals VALUES (1), (2)";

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

  private String refusal(String... options) {
    return db.ingest(options).stopped(3, ErrorCode.SOURCE_REFUSED).err();
  }

  private static String advised(String error, String flag) {
    assertThat(error).contains(flag + " '");
    return error.replaceFirst("(?s).*" + flag + " '([^']*)'.*", "$1");
  }

  private Run verifyAs(String table, String inSource) {
    return Run.of(
        db.environment,
        "",
        false,
        "verify",
        db.database + "." + table,
        "--against",
        db.uri(),
        "--source-table",
        inSource,
        "--warehouse",
        folder.resolve("lake").toString());
  }

  @Test
  void aParentIsRefusedUntilOnlyItsOwnRowsAreAskedFor() throws Exception {
    db.sql(CITIES, CAPITALS);
    String error = refusal();
    assertThat(error).contains("public.cities", "public.capitals");
    assertThat(db.find("cities")).isEmpty();
    db.assertSame("capitals");

    String tables = advised(error, "--tables");
    db.ingest("--tables", tables).succeeded();
    db.sql("INSERT INTO cities VALUES (2)", "DELETE FROM capitals WHERE id = 1");
    db.ingest("--tables", tables).succeeded();
    db.assertSame("ONLY cities", db.table("cities"));
    db.assertSame("capitals");

    String unproved = db.verify("cities").stopped(3, ErrorCode.SOURCE_REFUSED).err();
    verifyAs("cities", advised(unproved, "--source-table")).succeeded();
  }

  @Test
  void aChildThatAppearsDuringARunSetsItsParentAsideAndLosesNothing() throws Exception {
    db.sql(CITIES);
    try (Child sluice =
        db.start("--tables", "public.*", "--follow", "--commit-interval", "200ms")) {
      sluice.await("the copy", () -> db.column("cities", "id").size() == 1);
      db.sql(CAPITALS);
      sluice.await("the refusal", () -> sluice.output().contains("public.cities is set aside"));
    }
    db.sql("INSERT INTO cities VALUES (3)");
    String tables = advised(refusal("--tables", "public.*"), "--tables");
    db.ingest("--tables", tables).succeeded();
    db.assertSame("ONLY cities", db.table("cities"));
    db.assertSame("capitals");
  }

  /** The chunk is laid out as TimescaleDB does it, with no extension. */
  @Test
  void aHypertableIsNeitherCopiedNorVerifiedAsEmpty() throws Exception {
    db.sql(CITIES, "CREATE TABLE metrics (at int PRIMARY KEY)");
    db.ingest("--tables", "public.*").succeeded();
    db.sql(
        "CREATE SCHEMA _timescaledb_internal",
        "CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (metrics)",
        "INSERT INTO _timescaledb_internal._hyper_1_1_chunk VALUES (1)");
    assertThat(db.verify("metrics").stopped(3, ErrorCode.SOURCE_REFUSED).err())
        .contains("hypertable");
    String error = refusal("--tables", "public.*");
    assertThat(error).contains("hypertable").doesNotContain("ONLY");
    db.ingest("--tables", "public.*", "--exclude-tables", advised(error, "--exclude-tables"))
        .succeeded();
    assertThat(db.published()).containsExactly("cities");
  }

  @Test
  void aTableThatLostItsIdentityWhileSluiceWasStoppedIsReleasedAndCopiedOnceMended()
      throws Exception {
    db.sql(CITIES);
    db.ingest().succeeded();
    db.sql("ALTER TABLE cities DROP CONSTRAINT cities_pkey");
    assertThatThrownBy(() -> db.sql("UPDATE cities SET id = 2"))
        .hasMessageContaining("replica identity");
    assertThat(refusal()).contains("public.cities has no replica identity");
    db.sql("UPDATE cities SET id = 2", "ALTER TABLE cities ADD PRIMARY KEY (id)");
    db.ingest().succeeded();
    db.assertSame("cities");
  }

  @Test
  void aTemporaryChildIsNoPartOfItsParent() throws Exception {
    db.sql(CITIES, "CREATE TEMPORARY TABLE mine () INHERITS (cities); INSERT INTO mine VALUES (2)");
    db.ingest().succeeded();
    assertThat(db.column("cities", "id")).containsExactly(1);
  }

  @Test
  void anExtensionsTablesAreTakenOnlyWhenNamedInFull() throws Exception {
    db.sql(
        CITIES,
        "CREATE EXTENSION citext; CREATE TABLE secrets (id int PRIMARY KEY)",
        "INSERT INTO secrets VALUES (1); ALTER EXTENSION citext ADD TABLE secrets",
        "CREATE SCHEMA repack; ALTER EXTENSION citext ADD SCHEMA repack",
        "CREATE TABLE repack.table_1 (id int)");
    assertThat(db.ingest().succeeded().err()).contains("public.secrets", "repack.table_1");
    assertThat(db.published()).containsExactly("cities");
    assertThat(db.find("secrets")).isEmpty();

    db.ingest("--tables", "*,public.secrets").succeeded();
    db.assertSame("secrets");

    // A table that the lake follows does not fall behind for belonging to an extension.
    db.sql("INSERT INTO secrets VALUES (2)");
    db.ingest().succeeded();
    db.assertSame("secrets");
  }

  @Test
  void aColumnOfTheLakeThatBecomesGeneratedIsNotFilledWithNulls() throws Exception {
    db.sql(
        "CREATE TABLE a (id int PRIMARY KEY, twice int); INSERT INTO a VALUES (1, 2)",
        "CREATE TABLE b (id int PRIMARY KEY, twice int); INSERT INTO b VALUES (1, 2)");
    db.ingest().succeeded();
    for (String table : new String[] {"a", "b"}) {
      db.sql(
          "ALTER TABLE %s DROP twice, ADD twice int GENERATED ALWAYS AS (id * 2) STORED"
              .formatted(table),
          "INSERT INTO %s VALUES (2)".formatted(table));
    }
    String error = refusal();
    assertThat(db.column("a", "twice")).containsExactly(2);

    db.sql(error.replaceFirst("(?s).*(ALTER TABLE public.a .*? DROP EXPRESSION).*", "$1"));
    assertThat(refusal()).contains("public.b");
    db.table("b").updateSchema().deleteColumn("twice").commit();
    db.ingest().succeeded();
    db.assertSame("a");
    db.assertSame("(SELECT id FROM b) b", db.table("b"));
    assertThat(db.table("b").schema().findField("twice")).isNull();
  }
}
