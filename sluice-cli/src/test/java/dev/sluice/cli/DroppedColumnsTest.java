package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A column that MariaDB has dropped, on its way through the lake to each kind of target. */
@Tag("slow")
class DroppedColumnsTest extends DorisFixture {
  private static final String[] DROP = {"--dropped-columns", "drop"};

  @Test
  void itStaysEverywhereUntilEachStepIsToldToDropIt() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder)) {
      String duckDb = folder.resolve("copy.duckdb").toString();
      List<String> targets =
          List.of(
              database() + "/t",
              "duckdb:" + duckDb,
              db.server.address() + "/" + db.database + "/copy");
      environment.putAll(db.server.delivererTo(db.database));
      db.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, secret VARCHAR(9) NOT NULL, n INT)",
          "INSERT INTO t VALUES (1, 'a', 1)");
      db.ingest("--tables", "t").succeeded();
      db.table("t").updateSchema().addColumn("ours", Types.IntegerType.get()).commit();
      deliver(db, targets);

      db.sql("ALTER TABLE t DROP secret", "INSERT INTO t VALUES (2, 2)");
      db.ingest("--tables", "t").succeeded();
      assertThat(db.rows("t")).extracting(row -> row.getField("secret")).containsOnly("a", null);

      db.sql("INSERT INTO t VALUES (3, 3)");
      db.ingest(joined(List.of("--tables", "t"), DROP)).succeeded();
      assertThat(db.table("t").schema().columns())
          .extracting(column -> column.name())
          .containsExactly("id", "n", "ours");
      deliver(db, targets);
      assertThat(rows("t")).containsExactly("1,a,1,null", "2,null,2,null", "3,null,3,null");

      db.sql("DELETE FROM t WHERE id = 3");
      db.ingest("--tables", "t").succeeded();
      deliver(db, targets, DROP);
      assertThat(rows("t")).containsExactly("1,1,null", "2,2,null");
      assertThat(db.texts("SHOW COLUMNS FROM copy")).containsExactly("id", "n", "ours");
      try (Connection connection = DriverManager.getConnection("jdbc:duckdb:" + duckDb);
          ResultSet columns =
              connection
                  .createStatement()
                  .executeQuery(
                      "SELECT string_agg(column_name ORDER BY column_index) FROM duckdb_columns"
                          + " WHERE table_name = 't'")) {
        columns.next();
        assertThat(columns.getString(1)).isEqualTo("id,n,ours");
      }

      db.sql("UPDATE t SET n = 5");
      db.ingest("--tables", "t").succeeded();
      deliver(db, targets);
      assertThat(rows("t")).containsExactly("1,5,null", "2,5,null");
    }
  }

  private void deliver(MySqlFixture db, List<String> targets, String... options) {
    for (String target : targets) {
      run(joined(List.of("deliver", db.database + ".t", "--to", target), options)).succeeded();
    }
  }
}
