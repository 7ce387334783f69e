package dev.sluice.testkit.doris;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlTest extends DoubleFixture {
  private static final String JOB =
      "SHOW ALTER TABLE COLUMN FROM `db` WHERE TableName = 't' ORDER BY CreateTime DESC LIMIT 1";

  private Object jobState() {
    return doris.sql(JOB).get(0).get("State");
  }

  private List<Object> types() {
    return doris.sql("DESC `db`.`t`").stream().map(row -> row.get("Type")).toList();
  }

  @Test
  void describesInBothShapes() throws IOException {
    table(
        "id INT NOT NULL, a DECIMAL(12,2), b DATETIME(6), c STRUCT<`x y`:MAP<STRING,DATE>>",
        "UNIQUE",
        "");
    assertThat(types())
        .containsExactly("int", "decimal(12,2)", "datetime(6)", "struct<x y:map<text,date>>");
    assertThat(get("/api/db/t/_schema").json().at("/data/properties/0/is_nullable").asText())
        .isEqualTo("No");
    doris.settings().schemaShape(SchemaShape.OLD);
    assertThat(types())
        .containsExactly(
            "INT", "DECIMALV3(12, 2)", "DATETIMEV2(6)", "STRUCT<x y:MAP<TEXT,DATEV2>>");
    JsonNode schema = get("/api/db/t/_schema").json().get("data");
    assertThat(schema.get("keysType").asText()).isEqualTo("UNIQUE_KEYS");
    assertThat(schema.at("/properties/1"))
        .hasToString(
            "{\"name\":\"a\",\"type\":\"DECIMAL64\",\"comment\":\"\",\"aggregation_type\":\"\",\"precision\":\"12\",\"scale\":\"2\"}");
    assertThat(get("/api/db/x/_schema").body())
        .contains("\"code\":1", "table not found, tableName=x");
    assertThat(get("/api/x/t/_schema").body())
        .contains("\"code\":1", "unknown databases, dbName=x");
  }

  @Test
  void quotingSurvives() throws IOException {
    doris.sql(
        "CREATE TABLE `db`.`a``b` (`d` DATE NOT NULL COMMENT 'day') UNIQUE KEY(`d`) COMMENT 'x'"
            + " AUTO PARTITION BY RANGE (date_trunc(`d`, 'day')) () DISTRIBUTED BY HASH(`d`)"
            + " BUCKETS 2");
    doris.settings().release(Release.V3_0).schemaShape(SchemaShape.NEW);
    doris.sql("ALTER TABLE `db`.`a``b` MODIFY COMMENT 'it\\'s \\\\'");
    JsonNode comment =
        query(
            "SELECT TABLE_COMMENT FROM information_schema.tables WHERE TABLE_SCHEMA = 'db' AND"
                + " TABLE_NAME = 'a`b'");
    assertThat(comment.at("/data/data/0/0").asText()).isEqualTo("it's \\");
    assertThat(query("SHOW CREATE TABLE `db`.`a``b`").at("/data/data/0/1").asText())
        .contains(
            "`a``b`",
            "`d` date NOT NULL",
            "UNIQUE KEY(`d`)",
            "AUTO PARTITION",
            "merge_on_write\" = \"true\"");
  }

  @Test
  void resultsStopAtTheLimit() throws IOException {
    assertThat(query("SELECT 1 FROM db.t LIMIT 1").at("/data/data")).hasToString("[]");
    load(ROW.repeat(1001));
    assertThat(query("SELECT 1 FROM db.t LIMIT 1").at("/data/data")).hasToString("[[1]]");
    assertThat(query("SELECT COUNT(*) FROM db.t").at("/data/data")).hasToString("[[1001]]");
    assertThat(query("SELECT * FROM db.t").at("/data/data")).hasSize(1000);
    assertThat(query("SELECT * FROM db.t LIMIT 5", "limit", 2).at("/data/data")).hasSize(2);
  }

  @Test
  void accessCanBeNarrowed() throws IOException {
    assertThat(query("TRUNCATE TABLE db.t").at("/data/type").asText()).isEqualTo("exec_status");
    doris.settings().sqlAccess(SqlAccess.SELECT_ONLY);
    assertThat(query("DROP TABLE db.t").toString()).contains("\"code\":1", "Access denied");
    assertThat(query("DESC db.t").at("/data/data/0"))
        .hasToString("[\"id\",\"int\",\"No\",\"true\",null,\"\"]");
    assertThat(query("GRANT ALL").get("code").asInt()).isEqualTo(1);
    assertThat(doris.violations()).singleElement().asString().contains("GRANT");
    doris.settings().sqlAccess(SqlAccess.DENIED);
    assertThat(query("DESC db.t").get("code").asInt()).isEqualTo(401);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (a INT, b INT) UNIQUE KEY(b) DISTRIBUTED BY HASH(b)                               | ordered prefix
          (a STRING) DUPLICATE KEY(a) DISTRIBUTED BY RANDOM                                 | key column
          (a INT, A INT) DUPLICATE KEY(a) DISTRIBUTED BY RANDOM                             | Duplicate column
          (a INT, __DORIS_X INT) DUPLICATE KEY(a) DISTRIBUTED BY RANDOM                     | reserved
          (a INT, b INT) UNIQUE KEY(a) DISTRIBUTED BY HASH(b)                               | Distribution
          (a INT) UNIQUE KEY(a) DISTRIBUTED BY RANDOM                                       | random
          (a INT, b INT) UNIQUE KEY(a) PARTITION BY LIST(b) () DISTRIBUTED BY HASH(a)       | Partition
          (a DECIMAL(39,0)) DUPLICATE KEY(a) DISTRIBUTED BY RANDOM                          | 38
          (a INT) DUPLICATE KEY(a) DISTRIBUTED BY RANDOM                                    | replication num
          """)
  void refusesBadTables(String definition, String reason) {
    doris.settings().backendCount(1);
    assertThatThrownBy(() -> doris.sql("CREATE TABLE db.x " + definition))
        .hasMessageContaining(reason);
    assertThat(doris.hasTable("db", "x")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DROP COLUMN id                      | key column
          MODIFY COLUMN id BIGINT KEY         | distribution column
          MODIFY COLUMN v BIGINT NOT NULL     | non-nullable
          MODIFY COLUMN v INT                 | BIGINT to INT
          MODIFY COLUMN v BIGINT NULL         | Nothing is changed
          ADD COLUMN V INT                    | already exists
          ADD COLUMN w INT NOT NULL           | default value
          """)
  void refusesBadChanges(String change, String reason) {
    table("id INT, v BIGINT", "UNIQUE", "");
    assertThatThrownBy(() -> doris.sql("ALTER TABLE db.t " + change)).hasMessageContaining(reason);
  }

  @Test
  void lightChangesAreImmediateAndReachLoadsInFlight() throws IOException {
    table("id INT, v VARCHAR(1), old INT", "UNIQUE", "");
    load(ROW);
    doris.inject(Fault.RUNNING_THEN_COMMIT);
    load("{\"id\":2,\"v\":\"b\",\"old\":9}");
    for (String change :
        List.of(
            "MODIFY COLUMN v VARCHAR(9)",
            "RENAME COLUMN v w",
            "DROP COLUMN old",
            "ADD COLUMN old INT DEFAULT '4'")) {
      doris.sql("ALTER TABLE db.t " + change);
    }
    assertThat(jobState()).isEqualTo("FINISHED");
    doris.settle();
    assertThat(doris.rows("db", "t"))
        .containsExactly(
            Map.of("id", 1L, "w", "a", "old", 4L), Map.of("id", 2L, "w", "b", "old", 4L));
  }

  @Test
  void aTypeChangeRunsInTheBackground() throws IOException {
    table("id INT, v FLOAT", "UNIQUE", "");
    load("{\"id\":1,\"v\":0.1}");
    doris.cancelNextSchemaChange("disk full");
    doris.sql("ALTER TABLE db.t MODIFY COLUMN v DOUBLE");
    doris.settle();
    assertThat(doris.sql(JOB).get(0))
        .containsEntry("State", "CANCELLED")
        .containsEntry("Msg", "disk full");

    doris.sql("ALTER TABLE db.t MODIFY COLUMN v DOUBLE");
    assertThatThrownBy(() -> doris.sql("ALTER TABLE db.t ADD COLUMN w INT"))
        .hasMessageContaining("SCHEMA_CHANGE");
    assertThat(types()).containsExactly("int", "float");
    assertThat(List.of(jobState(), jobState(), jobState()))
        .containsExactly("RUNNING", "RUNNING", "FINISHED");
    assertThat(column("v")).containsExactly((double) 0.1f);
  }

  @Test
  void replaceSwapsByDefaultAndMayLoseItsReply() throws IOException {
    load(ROW, "label: a");
    doris.sql("CREATE TABLE IF NOT EXISTS db.stage LIKE db.t");
    String replace = "ALTER TABLE `db`.`t` REPLACE WITH TABLE `stage`";
    query(replace);
    assertThat(column("id")).isEmpty();
    query(replace);
    assertThat(column("id")).hasSize(1);

    doris.dropSqlReply(statement -> statement.contains("REPLACE"));
    assertThatThrownBy(() -> query(replace + " PROPERTIES('swap'='false')"))
        .isInstanceOf(EOFException.class);
    assertThat(doris.tables("db")).containsExactly("t");
    assertThat(column("id")).isEmpty();
    assertThat(state("a")).isEqualTo("VISIBLE");
    assertThat(query(replace).get("data").asText()).contains("Unknown table 'stage'");
  }
}
