package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One table is refused or falls behind, the others go on, and the user is told. */
@Tag("slow")
class SetAsideTest {
  @TempDir Path folder;
  private PostgresFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new PostgresFixture(folder);
    db.sql(
        "CREATE TABLE good (id int PRIMARY KEY); INSERT INTO good VALUES (1)",
        "CREATE TABLE bad (id int PRIMARY KEY, day date); INSERT INTO bad VALUES (1, NULL)");
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  private RunningPipeline pipeline(String settings) throws Exception {
    return new RunningPipeline(
        folder,
        db.environment,
        "warehouse: lake\nsources:\n  - from: %s\n%s".formatted(db.uri(), settings));
  }

  private Run status() {
    return Run.of(
        Map.of(), "", false, "status", "--json", "--warehouse", folder.resolve("lake").toString());
  }

  @Test
  void aValueThatCannotBeStoredHoldsUpOnlyItsTableRunAfterRun() throws Exception {
    db.ingest().succeeded();
    db.sql("INSERT INTO bad VALUES (2, 'infinity'), (3, NULL)");
    for (int id = 2; id <= 3; id++) {
      db.sql("INSERT INTO good VALUES (%d)".formatted(id));
      assertThat(db.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
          .contains("public.bad", "infinity");
      db.assertSame("good");
      assertThat(db.column("bad", "id")).containsExactly(1);
    }
    JsonNode tables = status().json().at("/sources/0/tables");
    assertThat(tables.findValuesAsText("code")).containsExactly("BAD_EVENT");

    db.sql("UPDATE bad SET day = NULL; DELETE FROM bad WHERE id = 1");
    db.ingest().succeeded();
    db.assertSame("good", "bad");
    assertThat(status().succeeded().json().findValues("code")).isEmpty();
  }

  @Test
  void aTableThatTheServerCannotReadHoldsUpNoOther() throws Exception {
    db.sql(
        "ALTER TABLE bad ADD big text; UPDATE bad SET big = " + PostgresValuesTest.LARGE,
        "CREATE EXTENSION pg_surgery");
    String pieces =
        db.texts("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'bad'").get(0);
    db.sql("SELECT heap_force_kill('%s', '{\"(0,1)\"}')".formatted(pieces));
    assertThat(db.ingest().stopped(3, ErrorCode.SOURCE_REFUSED).err())
        .contains("cannot read public.bad");
    db.assertSame("good");
    db.sql("UPDATE bad SET big = 'small'");
    db.ingest().succeeded();
    db.assertSame("good", "bad");
  }

  @Test
  void aLakeTableThatIsDroppedHoldsUpNoOther() throws Exception {
    try (Child sluice = db.start("--follow", "--commit-interval", "200ms")) {
      sluice.await(
          "the copy",
          () -> db.column("bad", "id").size() == 1 && db.column("good", "id").size() == 1);
      db.lake().catalog().dropTable(TableIdentifier.of(db.database, "bad"), true);
      db.sql("INSERT INTO bad VALUES (2); INSERT INTO good VALUES (2)");
      sluice.await("the other table", () -> db.column("good", "id").size() == 2);
      sluice.await("the note", () -> sluice.output().contains("public.bad is set aside"));
      assertThat(db.column("bad", "id")).isEmpty();
    }
    db.sql("INSERT INTO good VALUES (3)");
    assertThat(db.ingest().err()).contains("--resnapshot");
    db.assertSame("good");
    db.ingest("--resnapshot", db.database + ".bad").succeeded();
    db.assertSame("good", "bad");
  }

  @Test
  void thePipelineShowsATableThatIsSetAsideUntilItIsMended() throws Exception {
    try (RunningPipeline run = pipeline("    commit-interval: 200ms\n")) {
      run.url();
      run.process.await("the copy", () -> db.column("bad", "id").size() == 1);
      db.sql("INSERT INTO bad VALUES (2, 'infinity')");
      run.process.await("the refusal", () -> run.get("health").statusCode() != 200);
      assertThat(run.get("health").body()).contains(db.database + ".bad", "BAD_EVENT");
      assertThat(run.get("").body()).contains("set aside");
      assertThat(run.get("metrics").body())
          .containsPattern("sluice_table_set_aside\\{.*\\.bad\".*} 1")
          .containsPattern("sluice_table_lag_seconds\\{.*\\.good\"")
          .contains("sluice_source_log_bytes{");

      db.sql("UPDATE bad SET day = NULL");
      run.process.await("the mended table", () -> run.get("health").statusCode() == 200);
      assertThat(db.column("bad", "id")).containsExactlyInAnyOrderElementsOf(List.of(1, 2));
    }
  }

  @Test
  void healthFailsWhileRowsWaitForLongerThanTheLimit() throws Exception {
    try (RunningPipeline run =
        pipeline("    commit-interval: 1h\n    commit-rows: 5\nmax-lag: 4s\n")) {
      run.url();
      run.process.await("the copy", () -> db.column("good", "id").size() == 1);
      db.sql("INSERT INTO good VALUES (2)");
      run.process.await("the lag", () -> run.get("health").body().contains(db.database + ".good"));
      assertThat(run.get("health").body())
          .contains("LAGGING", "\"healthy\":false")
          .doesNotContain(".bad");

      db.sql("INSERT INTO good SELECT generate_series(3, 6)");
      run.process.await("the commit", () -> run.get("health").statusCode() == 200);
    }
  }
}
