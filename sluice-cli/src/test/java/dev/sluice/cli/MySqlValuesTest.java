package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.MySqlServer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each value goes through both the copy and the log. */
@Tag("slow")
class MySqlValuesTest {
  @TempDir Path folder;
  private MySqlFixture db;
  private final Map<String, List<String>> values = new LinkedHashMap<>();

  @BeforeEach
  void open() throws Exception {
    db = new MySqlFixture(folder);
  }

  @AfterEach
  void close() throws SQLException {
    if (db != null) {
      db.close();
    }
  }

  private void column(String type, String... literals) {
    values.put(type, List.of(literals));
  }

  private void insert(int firstId) throws SQLException {
    int rows = values.values().stream().mapToInt(List::size).max().orElseThrow();
    db.sql("BEGIN");
    for (int row = 0; row <= rows; row++) {
      int at = row;
      db.sql(
          "INSERT INTO t VALUES (%d, %s)"
              .formatted(
                  firstId + row,
                  values.values().stream()
                      .map(each -> at < each.size() ? each.get(at) : "NULL")
                      .collect(Collectors.joining(", "))));
    }
    db.sql("COMMIT");
  }

  private void assertExact(String... options) throws SQLException {
    List<String> types = List.copyOf(values.keySet());
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, %s)"
            .formatted(
                IntStream.range(0, types.size())
                    .mapToObj(i -> "c" + i + " " + types.get(i) + " NULL")
                    .collect(Collectors.joining(", "))));
    insert(0);
    db.ingest(options).succeeded();
    db.assertSame("t");
    insert(100_000);
    db.sql("UPDATE t SET id = id + 200000 WHERE id < 100000");
    assertThat(db.ingest(options).succeeded().err()).doesNotContain("read again");
    db.assertSame("t");
  }

  @Test
  void numbers() throws SQLException {
    column("TINYINT(1)", "-128", "127", "2");
    column("TINYINT UNSIGNED", "255", "128");
    column("SMALLINT UNSIGNED", "65535");
    column("MEDIUMINT", "-8388608", "8388607");
    column("MEDIUMINT UNSIGNED", "16777215");
    column("INT(8) ZEROFILL", "4294967295", "7");
    column("BIGINT", "-9223372036854775808", "9223372036854775807");
    column("BIGINT UNSIGNED", "18446744073709551615", "9223372036854775808", "0");
    column("DECIMAL(38,10)", "-9999999999999999999999999999.9999999999", "0.0000000001", "0");
    column(
        "DECIMAL(65,30)",
        "'" + "9".repeat(35) + "." + "9".repeat(30) + "'",
        "-0.000000000000000000000000000001",
        "1");
    column("DECIMAL(18,9)", "-1.000000001", "123456789", "-0.5");
    column("DECIMAL(3,3)", "-0.001", "0.999");
    column("FLOAT", "16777215", "1.2345678", "3.4028234e38", "-1.17549435e-38");
    column("FLOAT(7,2)", "12345.67");
    column(
        "DOUBLE",
        "0.1e0 + 0.2e0",
        "-1.7976931348623157e308",
        "4.9e-324",
        "-1.2345678901234567e-300",
        "0.000012345678901234567e0");
    column("BIT(1)", "1", "0");
    column("BIT(13)", "b'1000000000001'", "0", "256");
    column("BIT(64)", "18446744073709551615", "9223372036854775808", "1");
    column("YEAR", "0", "1901", "2155");
    assertExact();
    assertThat(db.table("t").schema().findType("c7")).isEqualTo(Types.DecimalType.of(20, 0));
  }

  @Test
  void times() throws SQLException {
    Random random = new Random(1);
    column("DATE", "'0001-01-01'", "'9999-12-31'", "'1582-10-10'", "'1969-12-31'", "'0000-01-01'");
    for (int digits = 0; digits <= 6; digits++) {
      String[] fractions =
          random.ints(150, 0, 1_000_000).mapToObj(".%06d'"::formatted).toArray(String[]::new);
      column(
          "DATETIME(" + digits + ")",
          Arrays.stream(fractions).map(end -> "'1000-03-30 02:30:59" + end).toArray(String[]::new));
      column(
          "TIMESTAMP(" + digits + ")",
          Arrays.stream(fractions).map(end -> "'2024-03-10 02:30:00" + end).toArray(String[]::new));
      column(
          "TIME(" + digits + ")",
          Arrays.stream(fractions).map(end -> "'23:59:58" + end).toArray(String[]::new));
    }
    assertExact();
  }

  @Test
  void timesThatIcebergLacksAreKeptAsText() throws SQLException {
    column("DATE", "'0000-00-00'", "'2024-02-30'", "'2024-00-10'");
    column("DATETIME(3)", "'0000-00-00'", "'2024-04-31 10:00:00.5'", "'2024-01-01'");
    column("TIMESTAMP(6)", "'0000-00-00'", "'2038-01-19 03:14:07.999999'");
    for (int digits : new int[] {0, 1, 4, 6}) {
      column(
          "TIME(" + digits + ")",
          "'838:59:59'",
          "'-838:59:59'",
          "'24:00:00'",
          "'-00:00:00.100001'",
          "'-12:34:56.789012'",
          "'-00:00:01'",
          "0");
    }
    assertExact(
        "--schema",
        IntStream.range(0, 7).mapToObj(i -> "c" + i + " string").collect(Collectors.joining(", ")));
  }

  @Test
  void textAndBytes() throws SQLException {
    column("VARCHAR(300)", "''", "'😀 \\0 \\\\ ''x'' \uFFFD  '", "REPEAT('é', 300)");
    column("CHAR(100)", "'pad  '", "REPEAT('😀', 100)");
    column("TEXT CHARACTER SET latin1", "'Grüße €'", "x'818d8f909d'");
    column("CHAR(5) CHARACTER SET cp1251", "'Ёж?'");
    for (String charset : List.of("gbk", "sjis", "ujis", "big5", "ucs2", "utf8mb3")) {
      column("VARCHAR(9) CHARACTER SET " + charset, "'日本?'", "'a\\\\~'");
    }
    for (String charset : List.of("utf16", "utf16le", "utf32")) {
      column("CHAR(9) CHARACTER SET " + charset, "'😀 a'", "'\uFEFFb'", "'Ā'");
    }
    column("LONGTEXT", "REPEAT('long', 300000)");
    column("BINARY(4)", "x'00'", "x'ff0020'", "x'20202020'");
    column("VARBINARY(4)", "x''", "x'80ff00'");
    column("BLOB", "x'00fffe'");
    column("POINT", "ST_GeomFromText('POINT(1 2)')");
    column(
        "ENUM('a,b', 'it''s', 'back\\\\slash', 'é', 'line\\nfeed')",
        "1",
        "2",
        "3",
        "4",
        "5",
        "'none of them'");
    column("ENUM('why?', 'ü') CHARACTER SET latin1", "1", "2");
    column(
        IntStream.range(0, 64)
            .mapToObj(i -> "'m" + i + "'")
            .collect(Collectors.joining(",", "SET(", ")")),
        "''",
        "'m0,m63'",
        "'m31,m32'");
    if (MySqlServer.IS_MARIADB) {
      column(
          "UUID",
          "'123e4567-e89b-12d3-a456-426614174000'",
          "'f81d4fae-7dec-41d0-a765-00a0c9000000'",
          "'00000000-0000-0000-0000-000000000000'");
      column("INET6", "'2001:db8::'", "'::ffff:1.2.3.4'");
      column("INET4", "'10.0.0.0'");
    }
    assertExact();
  }

  @Test
  void json() throws SQLException {
    Random random = new Random(2);
    List<String> documents =
        new ArrayList<>(
            List.of(
                "'null'",
                "'\"\\\\u0001\\\\u007f\\\\n\\\\\"/😀\"'",
                "'{\"b\": [1, -2, 70000, -70000, 3000000000, 18446744073709551615,"
                    + " -9223372036854775808, true], \"a\": {}, \"\": []}'",
                "'[1.0, -0.0, 0.0, 1e14, 1e15, 1e16, 1e-14, 1e-15, 1e-16, 5e-324,"
                    + " 1234567890123456.7, 1e23]'",
                "JSON_ARRAY(REPEAT('x', 70000), 70000, -5, JSON_OBJECT('k', 1.50))",
                "JSON_ARRAY(DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03.000456', TIME"
                    + " '-838:59:58.5', -0.10, 12345678901234567890.123)"));
    if (!MySqlServer.IS_MARIADB) {
      documents.add(
          "JSON_ARRAY(x'00ff', b'101', CAST(REPEAT('a', 200) AS BINARY), CAST(REPEAT('a', 57) AS"
              + " BINARY), CAST(7 AS UNSIGNED))");
    }
    for (int exponent = -25; exponent <= 25; exponent++) {
      double scale = Math.pow(10, exponent);
      documents.add(
          "'"
              + random
                  .doubles(20)
                  .mapToObj(
                      number ->
                          new BigDecimal((number - 0.5) * scale)
                              .round(new MathContext(1 + random.nextInt(18)))
                              .doubleValue())
                  .toList()
              + "'");
    }
    column("JSON", documents.toArray(String[]::new));
    assertExact();
  }

  @Test
  void generatedAndHiddenColumnsAndOddNames() throws SQLException {
    db.sql(
        "CREATE TABLE `é ``x``.y?` (`k ``?` INT PRIMARY KEY, a TEXT, b INT AS (LENGTH(a)) VIRTUAL, c INT AS (LENGTH(a) * 2) STORED, %s)"
            .formatted(MySqlServer.IS_MARIADB ? "UNIQUE (a)" : "KEY ((LENGTH(a) + 1))"));
    db.sql("INSERT INTO `é ``x``.y?` (`k ``?`, a) VALUES (1, 'a'), (2, 'bb')");
    db.ingest().succeeded();
    db.sql(
        "INSERT INTO `é ``x``.y?` (`k ``?`, a) VALUES (3, 'ccc')",
        "ALTER TABLE `é ``x``.y?` ADD d INT",
        "UPDATE `é ``x``.y?` SET d = 9 WHERE a <> 'a'");
    assertThat(db.ingest().succeeded().err()).doesNotContain("read again");
    db.assertSame("é `x`.y?");
  }

  @Test
  void aValueThatDoesNotFitIsRefusedAndCanBeMended() throws SQLException {
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, d DATE NOT NULL, span TIME, mood ENUM('😀', 'ok'))",
        "INSERT INTO t VALUES (1, '0000-00-00', 0, NULL)");
    assertThat(db.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
        .contains("0000-00-00 is on no calendar", "zero-dates=null", "--schema");
    db.query = "?zero-dates=null";
    db.ingest().succeeded();
    db.sql(
        "INSERT INTO t VALUES (2, '0000-00-00', 0, 'ok'), (3, '2024-01-01', '25:00:00', NULL), (4,"
            + " '2024-01-01', 0, '😀')",
        "UPDATE t SET span = '01:00:00' WHERE id = 3");
    assertThat(db.ingest().stopped(3, ErrorCode.BAD_EVENT).err())
        .contains("25:00:00 is no time of day");
    assertThat(db.rows("t")).extracting(row -> row.getField("d")).containsExactly(null, null);
    db.ingest("--dead-letter", db.database + ".bad").succeeded();
    assertThat(db.rows("t"))
        .extracting(row -> row.getField("id"))
        .containsExactlyInAnyOrder(1, 2, 3);
    assertThat(db.rows("bad"))
        .extracting(Record::toString)
        .hasSize(2)
        .anyMatch(row -> row.contains("question mark"));
  }

  @Test
  void longRowsWhichMySqlCompresses() throws SQLException {
    if (!MySqlServer.IS_MARIADB) {
      db.sql("SET binlog_transaction_compression = ON");
    }
    column("TEXT", "REPEAT('a', 20000)", "REPEAT('b', 20000)");
    assertExact();
  }
}
