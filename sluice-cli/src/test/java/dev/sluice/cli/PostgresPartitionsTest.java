package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rows of a partition are told from the others by its bound, in each type that allows it. */
@Tag("slow")
class PostgresPartitionsTest {
  private static final List<Kind> KINDS =
      List.of(
          new Kind("int", "RANGE", "FROM (-5) TO (0)", "-5", "0"),
          new Kind("smallint", "RANGE", "FROM (MINVALUE) TO (-1)", "-2", "-1"),
          new Kind(
              "bigint", "RANGE", "FROM (5000000000) TO (MAXVALUE)", "5000000000", "4999999999"),
          new Kind(
              "date",
              "RANGE",
              "FROM ('0044-03-15 BC') TO ('1969-12-31')",
              "1969-12-30",
              "1969-12-31"),
          new Kind(
              "timestamp",
              "RANGE",
              "FROM ('2024-01-01') TO ('2024-02-01')",
              "2024-01-31 23:59:59.999999",
              "2024-02-01"),
          new Kind(
              "timestamptz",
              "RANGE",
              "FROM ('2024-01-01 00:00+03') TO (MAXVALUE)",
              "2023-12-31 21:00Z",
              "2023-12-31 20:59Z"),
          new Kind("text", "LIST", "IN ('it''s \\ TO (', 'NULL', '', NULL)", "it''s \\ TO (", "TO"),
          new Kind("varchar(5)", "LIST", "IN ('')", "", " "),
          new Kind("boolean", "LIST", "IN (true)", "t", "f"),
          new Kind("mood", "LIST", "IN ('so, so')", "so, so", "sad"),
          new Kind(
              "uuid",
              "LIST",
              "IN ('%s')".formatted("f".repeat(32)),
              "f".repeat(32),
              "0".repeat(32)));

  @TempDir Path folder;

  private record Kind(String type, String method, String bound, String inside, String outside) {}

  private static void forEach(PostgresFixture db, String sql) throws Exception {
    for (int i = 0; i < KINDS.size(); i++) {
      Kind kind = KINDS.get(i);
      db.sql(
          sql.replace("@", "t" + i)
              .replace("{type}", kind.type())
              .replace("{method}", kind.method())
              .replace("{bound}", kind.bound())
              .replace("{inside}", kind.inside())
              .replace("{outside}", kind.outside()));
    }
  }

  private static void assertFollowedWithNoCopy(PostgresFixture db) throws Exception {
    assertThat(db.ingest("--exclude-tables", "public.*_a").succeeded().err())
        .doesNotContain("read again");
    for (int i = 0; i < KINDS.size(); i++) {
      db.assertSame("t" + i, db.table("t" + i));
    }
  }

  @Test
  void aRewriteOfEveryPartitionIsOneCopy() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, d numeric(10,2)) PARTITION BY LIST (id)",
          "CREATE TABLE a PARTITION OF t FOR VALUES IN (1)",
          "CREATE TABLE b PARTITION OF t FOR VALUES IN (2)",
          "INSERT INTO t VALUES (1, 1.25), (2, 2.25)");
      db.ingest().succeeded();
      db.sql("UPDATE t SET d = d + 0.01", "ALTER TABLE t ALTER d TYPE numeric(10,1)");
      assertThat(db.ingest().succeeded().err()).containsOnlyOnce("read again");
      db.assertSame("t");
    }
  }

  @Test
  void aPartitionGoesAndComesBackWithNoCopy() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder)) {
      db.sql("CREATE TYPE mood AS ENUM ('sad', 'so, so')");
      forEach(
          db,
          """
          CREATE TABLE @ (id int, "Part.of" {type}, PRIMARY KEY (id, "Part.of")) PARTITION BY {method} ("Part.of");
          CREATE TABLE @_a PARTITION OF @ FOR VALUES {bound};
          CREATE TABLE @_rest PARTITION OF @ DEFAULT;
          INSERT INTO @ VALUES (1, '{inside}'), (2, '{outside}')
          """);
      assertFollowedWithNoCopy(db);

      forEach(db, "INSERT INTO @ VALUES (3, '{inside}')");
      forEach(db, "ALTER TABLE @ DETACH PARTITION @_a; UPDATE @_a SET id = id + 10");
      assertFollowedWithNoCopy(db);

      forEach(db, "ALTER TABLE @ ATTACH PARTITION @_a FOR VALUES {bound}");
      assertFollowedWithNoCopy(db);
    }
  }
}
