package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowsTest extends DoubleFixture {
  private static final String DELETE = "{\"id\":1,\"v\":\"a\",\"__DORIS_DELETE_SIGN__\":1}\n";
  private static final String HIDDEN = "hidden_columns: __DORIS_DELETE_SIGN__";

  private static String row(String value) {
    return Json.compact(Json.object("id", 1, "v", value)) + "\n";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          TINYINT                | -128                        | -128
          DECIMAL(4,2)           | 1.005                       | 1.01
          FLOAT                  | 16777217                    | 1.6777216E7
          DOUBLE                 | -Infinity                   | -Infinity
          DATE                   | 0000-01-01                  | 0000-01-01
          DATETIME               | 2024-12-31 23:59:59.5       | 2025-01-01T00:00
          DATETIME(3)            | 2024-01-01T00:00:00.1234Z   | 2024-01-01T08:00:00.123
          JSON                   | { "a" : [1] }               | {"a":[1]}
          ARRAY<INT>             | [1, x, null, "2"]           | [1, null, null, 2]
          ARRAY<INT>             | 1                           | null
          ARRAY<STRING>          | ["a\\nb", 'c",d', "\\\\"]   | [anb, c",d, \\]
          MAP<STRING,ARRAY<INT>> | {"a":[1],"a":[2,3]}         | {a=[2, 3]}
          STRUCT<`A`:INT,b:DATE> | {"a":1,"b":"2024-01-02"}    | {a=1, b=2024-01-02}
          STRUCT<a:INT,b:INT>    | {1,2}                       | {a=1, b=2}
          STRUCT<a:INT,b:INT>    | {"b":1,"a":2}               | null
          """)
  void strictModeLetsTheseThrough(String type, String text, String stored) throws IOException {
    table("id INT, v " + type, "DUPLICATE", "");
    assertThat(status(row(text))).isEqualTo("Success");
    assertThat(String.valueOf(column("v").get(0))).isEqualTo(stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TINYINT      | 128                         |
          INT          | x                           |
          DECIMAL(4,2) | 99.995                      |
          DATE         | +10000-01-01                |
          DATE         | 0000-02-29                  |
          DATETIME(3)  | 9999-12-31 23:59:59.9999    |
          JSON         | {                           |
          VARCHAR(2)   | abc                         | ab
          """)
  void strictModeFiltersWhatLenientModeChanges(String type, String text, String stored)
      throws IOException {
    table("id INT, v " + type, "DUPLICATE", "");
    assertThat(load(row(null) + row(text)).text("Message")).contains("too many filtered rows");
    assertThat(status(row(text), "strict_mode")).isEqualTo("Success");
    assertThat(column("v")).containsExactly(stored);
  }

  @Test
  void bothModesFilterWideStringsNullsAndRowsWithoutAPartition() throws IOException {
    doris.sql("DROP TABLE db.t");
    doris.sql(
        "CREATE TABLE db.t (id INT, v VARCHAR(3) NOT NULL) DUPLICATE KEY(id) PARTITION BY RANGE(id)"
            + " (PARTITION p VALUES LESS THAN ('5')) DISTRIBUTED BY RANDOM BUCKETS 1");
    String body = row("éé") + row(null) + "{\"id\":5,\"v\":\"a\"}\n" + ROW;
    for (String mode : List.of("true", "false")) {
      assertThat(
              load(body, "strict_mode: " + mode, "max_filter_ratio: 0.75")
                  .text("NumberFilteredRows"))
          .isEqualTo("3");
    }
    assertThat(column("v")).containsExactly("a", "a");
  }

  @Test
  void valuesAreTyped() throws IOException {
    table(
        "id INT, a BOOLEAN, b LARGEINT, c FLOAT, d DECIMAL(5,2), e DATETIME(6), f STRING, g"
            + " ARRAY<STRING>",
        "DUPLICATE",
        "");
    load(
        """
        {"id":1,"a":true,"b":2,"c":0.1,"d":3,"e":"2024-01-01 01:00:00+01:00","f":1.50,"g":["\\u00e9"]}
        """,
        "timezone: +00:00");
    assertThat(doris.rows("db", "t").get(0).values())
        .containsExactly(
            1L,
            true,
            BigInteger.TWO,
            0.1f,
            new BigDecimal("3.00"),
            LocalDateTime.of(2024, 1, 1, 0, 0),
            "1.50",
            List.of("u00e9"));
    assertThat(query("SELECT * FROM db.t").at("/data/data/0"))
        .hasToString(
            "[1,true,\"2\",0.1,3.0,\"2024-01-01 00:00:00.000000\",\"1.50\",\"[\\\"u00e9\\\"]\"]");
  }

  @Test
  void keysBindByExactSpelling() throws IOException {
    table("id INT, v STRING DEFAULT 'none', `é` INT", "DUPLICATE", "");
    String body = "{\"id\":1,\"V\":\"a\",\"é\":2,\"extra\":3}";
    load(body);
    load(body, "columns: `id`,`V`,`é`,`extra`");
    load(body, "columns: id, V, `é` = CAST(V AS INT)");
    assertThat(column("v")).containsExactly("none", "a", "a");
    assertThat(column("é")).containsExactly(2L, 2L, null);
    assertThat(load(body, "columns: `??`,`??`").text("Message")).contains("Duplicate column: ??");
  }

  @Test
  void theOldSplitterTakesAnEscapedQuoteForARealOne() throws IOException {
    table("id INT, v MAP<STRING,STRING>", "DUPLICATE", "");
    String body = row("{\"a\\\"\":\"b\"}");
    load(body);
    doris.settings().oldNestedSplitter(true);
    load(body);
    assertThat(column("v")).containsExactly(Map.of("a\"", "b"), null);
  }

  @Test
  void csvHasItsTraps() throws IOException {
    String body = "\ufeff1,\\N\n\n2,\n3,\"\\N\"\n4,\\\\N\n5,\"a,\n\\\"\\n\"\n6,b\r\n";
    assertThat(status(body, "format: CSV", "column_separator: ,", "enclose: \"", "escape: \\"))
        .isEqualTo("Success");
    assertThat(
            status(
                "c\1\2" + "7||",
                "format",
                "column_separator: \\x0102",
                "line_delimiter: ||",
                "columns: v,id"))
        .isEqualTo("Success");
    assertThat(column("v")).containsExactly(null, "", null, "\\N", "a,\n\"n", "b", "c");
    assertThat(
            put(LOAD, "1\n2\t\u00ff\n".getBytes(ISO_8859_1), "format").text("NumberFilteredRows"))
        .isEqualTo("2");
  }

  @Test
  void refusesWhatIsTooLargeOrNotModelled() throws IOException {
    doris.settings().maxBodyBytes(20).maxJsonBytes(5);
    assertThat(load(ROW + ROW).text("Message")).contains("streaming_load_max_mb");
    assertThat(load(ROW, "read_json_by_line").text("Message"))
        .contains("streaming_load_json_max_mb");
    assertThat(List.of(status(ROW, "format: arrow"), status(ROW, "where: id > 1")))
        .containsOnly("Fail");
    assertThat(doris.violations())
        .containsExactly("not modelled: format arrow", "not modelled: load header where");
  }

  @Test
  void aDeleteNeedsItsSignDeclaredOnAUniqueTable() throws IOException {
    load(DELETE, HIDDEN);
    assertThat(column("id")).containsExactly(1L);
    assertThat(load(ROW, "merge_type: DELETE").text("Message")).contains("unique tables");
    table("id INT, v STRING NOT NULL", "UNIQUE", "");
    load(DELETE, HIDDEN, "columns: id,v");
    assertThat(status("{\"id\":1,\"__DORIS_DELETE_SIGN__\":1}", HIDDEN)).isEqualTo("Fail");
    assertThat(column("id")).containsExactly(1L);
    for (String[] way :
        new String[][] {
          {HIDDEN},
          {"columns: id,v,__DORIS_DELETE_SIGN__"},
          {"merge_type: MERGE", "delete: v = 'a'"}
        }) {
      load(ROW);
      load(DELETE, way);
      assertThat(column("id")).isEmpty();
    }
  }

  @Test
  void eitherRowOfARepeatedKeyWins() throws IOException {
    table("id INT, v STRING", "UNIQUE", "");
    StringBuilder body = new StringBuilder();
    for (int id = 0; id < 40; id++) {
      body.append(id + "\tfirst\n" + id + "\tsecond\n");
    }
    load(body.toString(), "format");
    assertThat(column("v")).hasSize(40).contains("first", "second");
  }

  @Test
  void theLargerSequenceWins() throws IOException {
    assertThat(status(ROW, "function_column.sequence_col: id")).isEqualTo("Fail");
    table("id INT, v STRING, s INT", "UNIQUE", "'function_column.sequence_col'='s'");
    load("1\ta\t5\n1\tb\t5\n1\tc\t4\n", "format");
    load("1\td\t3\n", "format");
    assertThat(column("v")).containsExactly("b");
    assertThat(load(ROW, "columns: id,v").text("Message")).contains("sequence");
    table("id INT, v STRING", "UNIQUE", "'function_column.sequence_type'='INT'");
    assertThat(status(ROW)).isEqualTo("Fail");
    load("1\ta\t5\n1\tb\t4\n", "format", "columns: id,v,s", "function_column.sequence_col: s");
    assertThat(column("v")).containsExactly("a");
  }

  @Test
  void anAggregateTableFoldsRows() throws IOException {
    table("id INT, a INT SUM, b INT MAX, c INT REPLACE_IF_NOT_NULL", "AGGREGATE", "");
    load("1\t1\t5\t7\n1\t2\t4\t\\N\n", "format");
    assertThat(doris.rows("db", "t")).containsExactly(Map.of("id", 1L, "a", 3L, "b", 5L, "c", 7L));
  }
}
