package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The renames happen while Sluice is stopped, so the catalog shows them before the log does. */
@Tag("slow")
class RenamedColumnsTest {
  private static final List<String> TABLES = List.of("plain", "moved", "replaced", "rekeyed");
  private static final String[] MIGRATION = {
    "UPDATE plain SET a = 'before' WHERE id = 1",
    "ALTER TABLE plain RENAME COLUMN a TO between_",
    "ALTER TABLE plain RENAME COLUMN between_ TO c",
    "UPDATE plain SET c = 'after' WHERE id = 2",
    "ALTER TABLE moved RENAME COLUMN a TO old_a",
    "ALTER TABLE moved RENAME COLUMN b TO a",
    "ALTER TABLE replaced DROP COLUMN a",
    "ALTER TABLE replaced RENAME COLUMN b TO a",
    "ALTER TABLE rekeyed RENAME COLUMN id TO num"
  };
  private static final List<String> AFTERWARDS =
      List.of("[1 id, 2 c, 3 b]", "[1 id, 2 old_a, 3 a]", "[1 id, 3 a]", "[1 num, 2 a, 3 b]");

  @TempDir Path folder;

  private static String[] creation(String table) {
    return new String[] {
      "CREATE TABLE %s (id int PRIMARY KEY, a varchar(9), b varchar(9))".formatted(table),
      "INSERT INTO %s VALUES (1, 'a1', 'b1'), (2, 'a2', 'b2'), (3, 'a3', NULL)".formatted(table)
    };
  }

  private static String columns(Table table) {
    return table.schema().columns().stream()
        .map(column -> column.fieldId() + " " + column.name())
        .toList()
        .toString();
  }

  @Test
  void postgres() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      for (String table : TABLES) {
        db.sql(creation(table));
      }
      db.ingest().succeeded();
      db.sql(MIGRATION);
      assertThat(db.ingest("--json").succeeded().json().get("rows_written").asInt()).isEqualTo(2);
      assertThat(TABLES).map(table -> columns(db.table(table))).isEqualTo(AFTERWARDS);
      db.assertSame(TABLES.toArray(String[]::new));
    }
  }

  @Test
  void mariaDb() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder)) {
      for (String table : TABLES) {
        db.sql(creation(table));
      }
      db.ingest().succeeded();
      db.sql(MIGRATION);
      assertThat(db.ingest("--json").succeeded().json().get("rows_written").asInt()).isEqualTo(2);
      assertThat(TABLES).map(table -> columns(db.table(table))).isEqualTo(AFTERWARDS);
      db.sql("ALTER TABLE plain CHANGE c `d e` VARCHAR(20), CHANGE COLUMN b c TEXT");
      db.ingest("--schema-changes", "ignore").succeeded();
      assertThat(columns(db.table("plain"))).isEqualTo("[1 id, 2 d e, 3 c]");
      db.assertSame(TABLES.toArray(String[]::new));
    }
  }
}
