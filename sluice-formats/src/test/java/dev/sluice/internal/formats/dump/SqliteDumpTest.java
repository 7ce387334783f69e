package dev.sluice.internal.formats.dump;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.formats.Reading;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a real sqlite3 writes for .dump gives the values that it holds. */
class SqliteDumpTest {
  @TempDir Path folder;

  private Reading.Table dumped(String statements) throws Exception {
    Path sqlite = Servers.program("sqlite3", "sqlite3", List.of());
    Files.writeString(folder.resolve("make"), statements + "\n.output dump.sql\n.dump\n");
    try (Child child =
        Child.start(folder, Map.of(), List.of(sqlite.toString(), "-bail", "db", ".read make"))) {
      assertThat(child.finish()).as(child.output()).isZero();
    }
    return new Reading().of(folder.resolve("dump.sql"));
  }

  @Test
  void textNumbersAndBytesAreAsStored() throws Exception {
    Reading.Table table =
        dumped(
            """
            CREATE TABLE [order] ( -- it's quoted
              [id] INTEGER PRIMARY KEY AUTOINCREMENT, "say ""x"" #" NVARCHAR(3) COLLATE NOCASE,
              `ratio` REAL, twice AS (id * 2), raw BLOB);
            INSERT INTO [order] VALUES
              (9223372036854775807, 'D:\\new''s' || char(13, 10) || '\\r\\012é', 0.1 + 0.2, x'00ff'),
              (-1, char(10), -1e999, x''), (2, '', 0.99, NULL);
            CREATE VIEW v AS SELECT id FROM [order];
            CREATE UNIQUE INDEX i ON [order] (lower(ratio)) WHERE id > 0;
            CREATE TRIGGER g AFTER DELETE ON [order] BEGIN
              INSERT INTO [order] (id) VALUES (CASE WHEN 1 THEN 5 END); DELETE FROM [order];
            END;
            ANALYZE;
            """);
    assertThat(table.columns()).isEqualTo("id long, say \"x\" # string, ratio double, raw binary");
    assertThat(table.lines())
        .containsExactly(
            "-1|\n|-Infinity|0x",
            "2||0.99|NULL",
            "9223372036854775807|D:\\new's\r\n\\r\\012é|0.30000000000000004|0x00ff");
  }

  @Test
  void aColumnTakesTheTypeThatHoldsAllItsValues() throws Exception {
    Reading.Table table =
        dumped(
            """
            CREATE TABLE t (a INTEGER, b NUMERIC(9,2), c, d DATETIME, e DATETIME, f TEXT, g INT, h);
            INSERT INTO t VALUES (1, 2, 3, '2024-05-06 07:08:09', 1700000000, '2024-05-06', NULL, NULL),
              ('', 1.98, 4, NULL, NULL, NULL, NULL, NULL);
            """);
    assertThat(table.columns())
        .isEqualTo("a string, b double, c long, d timestamp, e long, f string, g long, h string");
    assertThat(table.lines().get(1)).startsWith("|1.98|4|NULL");
  }
}
