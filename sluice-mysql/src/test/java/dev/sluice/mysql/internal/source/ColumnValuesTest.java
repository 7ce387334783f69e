package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.SluiceException;
import dev.sluice.cdc.LogEntry;
import dev.sluice.cdc.Row;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Each test stores one row, with a column for each case. The value that went in must come out of
 * both the server's log and its answer to a query.
 */
class ColumnValuesTest {
  private final List<Case> cases = new ArrayList<>();

  /** If a string is expected, the lake's column is one too, as {@code --schema} can ask. */
  private record Case(String type, String literal, Object expected) {}

  private record Refused(String message) {}

  private void add(String type, String literal, Object expected) {
    cases.add(new Case(type, literal, expected));
  }

  private void addText(String type, String text) {
    add(type, "'" + text + "'", text);
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  @ParameterizedTest
  @EnumSource
  void numbers(Recording.Flavor flavor) throws Exception {
    add("TINYINT", "-128", -128);
    add("TINYINT(1)", "2", 2);
    add("TINYINT UNSIGNED", "255", 255);
    add("SMALLINT", "-32768", -32_768);
    add("SMALLINT UNSIGNED", "65535", 65_535);
    add("MEDIUMINT", "-8388608", -8_388_608);
    add("MEDIUMINT UNSIGNED", "16777215", 16_777_215);
    add("INT", "NULL", null);
    add("INT", "-2147483648", Integer.MIN_VALUE);
    add("INT UNSIGNED", "4294967295", 4_294_967_295L);
    add("INT(8) ZEROFILL", "7", 7L);
    add("BIGINT", "-9223372036854775808", Long.MIN_VALUE);
    add("BIGINT UNSIGNED", "18446744073709551615", new BigDecimal("18446744073709551615"));
    add("DECIMAL(3,3)", "-0.001", new BigDecimal("-0.001"));
    add("DECIMAL(10,0)", "1000000000", new BigDecimal("1000000000"));
    add("DECIMAL(18,9)", "-1.000000001", new BigDecimal("-1.000000001"));
    add("DECIMAL(38,10)", "0", new BigDecimal("0.0000000000"));
    addText("DECIMAL(65,30)", "-" + "9".repeat(35) + "." + "9".repeat(30));
    addText("DECIMAL(65,30)", "0." + "0".repeat(29) + "1");
    add("FLOAT", "1.2345678", 1.2345678f);
    add("FLOAT", "16777215", 16_777_215f);
    add("DOUBLE", "0.1e0 + 0.2e0", 0.1 + 0.2);
    add("DOUBLE", "4.9e-324", Double.MIN_VALUE);
    add("DOUBLE", "-1.7976931348623157e308", -Double.MAX_VALUE);
    add("BIT(1)", "1", true);
    add("BIT(13)", "0", 0);
    add("BIT(13)", "b'1000000000010'", 4098);
    add("BIT(64)", "9223372036854775809", new BigDecimal("9223372036854775809"));
    add("YEAR", "0", 0);
    add("YEAR", "2155", 2155);
    assertExact(flavor, "numbers");
  }

  @ParameterizedTest
  @EnumSource
  void times(Recording.Flavor flavor) throws Exception {
    for (String day : List.of("0000-01-01", "1582-10-10", "1969-12-31", "9999-12-31")) {
      add("DATE", "'" + day + "'", LocalDate.parse(day));
    }
    for (int digits = 0; digits <= 6; digits++) {
      String end = ".129007".substring(0, digits == 0 ? 0 : digits + 1);
      String size = "(" + digits + ")";
      add("TIME" + size, "'23:59:58" + end + "'", LocalTime.parse("23:59:58" + end));
      addText("TIME" + size, "-838:59:58" + end);
      addText("TIME" + size, digits == 0 ? "-00:00:01" : "-00:00:00" + end);
      add(
          "DATETIME" + size,
          "'1000-03-30 02:30:59" + end + "'",
          LocalDateTime.parse("1000-03-30T02:30:59" + end));
      add(
          "TIMESTAMP" + size,
          "'2038-01-19 03:14:07" + end + "'",
          OffsetDateTime.parse("2038-01-19T03:14:07" + end + "Z"));
    }
    add("TIMESTAMP", "'1970-01-01 00:00:01'", OffsetDateTime.parse("1970-01-01T00:00:01Z"));
    addText("DATE", "0000-00-00");
    addText("DATE", "2024-00-10");
    addText("DATETIME(3)", "2024-04-31 10:00:00.500");
    addText("TIMESTAMP(2)", "0000-00-00 00:00:00.00");
    add("DATE", "'2024-02-30'", new Refused("2024-02-30 is on no calendar"));
    add("DATETIME", "'0000-00-00'", new Refused("zero-dates=null"));
    add("TIME", "'24:00:00'", new Refused("24:00:00 is no time of day"));
    add("TIME", "'-00:00:01'", new Refused("-00:00:01 is no time of day"));
    assertExact(flavor, "times");
  }

  @ParameterizedTest
  @EnumSource
  void textAndBytes(Recording.Flavor flavor) throws Exception {
    addText("VARCHAR(10)", "");
    addText("VARCHAR(300)", "😀 é  ");
    add("VARCHAR(10)", "NULL", null);
    add("CHAR(10)", "'pad  '", "pad");
    add("CHAR(255)", "REPEAT('é', 130)", "é".repeat(130));
    addText("CHAR(9) CHARACTER SET utf32", "😀 a");
    addText("VARCHAR(9) CHARACTER SET sjis", "表示");
    for (String size : List.of("TINY", "", "MEDIUM", "LONG")) {
      addText(size + "TEXT", "Grüße");
      add(size + "BLOB", "x'00fffe'", bytes("00fffe"));
    }
    add("BINARY(4)", "x'ff20'", bytes("ff200000"));
    add("VARBINARY(4)", "x'80ff00'", bytes("80ff00"));
    add(
        "POINT",
        "POINT(1, 2)",
        bytes("00000000" + "0101000000" + "000000000000f03f" + "0000000000000040"));
    addText("JSON", "{\"a\": [1, \"é\"]}");
    add("ENUM('a,b', 'it''s', 'back\\\\slash')", "2", "it's");
    add("ENUM('a,b', 'it''s', 'back\\\\slash')", "3", "back\\slash");
    add("ENUM('a')", "'none of them'", "");
    add("ENUM('a', '😀')", "2", new Refused("a question mark may stand for another character"));
    add(labels("ENUM", 257), "257", "m256");
    addText(labels("SET", 64), "m0,m31,m32,m63");
    addText("SET('a', 'b')", "");
    if (flavor == Recording.Flavor.MARIADB) {
      // Java's windows-1252 has no character for 0x81.
      add("TEXT CHARACTER SET latin1", "x'80fc81'", "€ü\u0081");
      addText("UUID", "f81d4fae-7dec-11d0-a765-00a0c9000000");
      addText("INET6", "2001:db8::");
      addText("INET4", "10.0.0.0");
    }
    assertExact(flavor, "text-and-bytes");
  }

  private static String labels(String type, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "'m" + i + "'")
        .collect(Collectors.joining(",", type + "(", ")"));
  }

  private void assertExact(Recording.Flavor flavor, String name) throws Exception {
    String create =
        IntStream.range(0, cases.size())
            .mapToObj(i -> "c" + i + " " + cases.get(i).type() + " NULL")
            .collect(Collectors.joining(", ", "CREATE TABLE t (", ")"));
    String insert =
        cases.stream()
            .map(Case::literal)
            .collect(Collectors.joining(", ", "INSERT INTO t VALUES (", ")"));
    try (Recording recording = new Recording(flavor, name, create)) {
      RecordedSource source = new RecordedSource(recording);
      MySqlTable table = source.table("t");
      List<LogEntry> entries = source.entriesOf(insert);
      assertThat(entries).singleElement().isInstanceOf(LogEntry.Change.class);
      Row logged = ((LogEntry.Change) entries.get(0)).after();
      SoftAssertions softly = new SoftAssertions();
      for (int i = 0; i < cases.size(); i++) {
        Case each = cases.get(i);
        Type type =
            each.expected() instanceof String
                ? Types.StringType.get()
                : table.schema().columns().get(i).type();
        ColumnValues values = new ColumnValues(table, table.columns().get(i), type, source.texts);
        Row queried = query(recording, values);
        int column = i;
        check(softly, "the log", each, () -> read(values, type, logged, column));
        check(softly, "a query", each, () -> read(values, type, queried, 0));
      }
      softly.assertAll();
    }
  }

  private static Row query(Recording recording, ColumnValues values) throws SQLException {
    String sql = "SELECT " + values.expression() + " FROM shop.t";
    List<List<String>> hex =
        recording.answer(
            sql,
            server -> {
              List<List<String>> sent = new ArrayList<>();
              server.session.forEach(
                  sql,
                  1,
                  row ->
                      row.isNull(0) || sent.add(List.of(HexFormat.of().formatHex(row.bytes(0)))));
              return sent;
            });
    Buffer sent = Buffer.of(HexFormat.of().parseHex(hex.isEmpty() ? "" : hex.get(0).get(0)));
    Row row = new Row(sent.array(), new int[] {LogForm.SELECTED});
    if (hex.isEmpty()) {
      row.setNull(0);
    } else {
      row.set(0, 0, sent.size());
    }
    return row;
  }

  private static Object read(ColumnValues values, Type type, Row row, int column)
      throws SQLException {
    if (row.isNull(column)) {
      return null;
    }
    Buffer cell = new Buffer(0);
    values.addCell(row, column, cell);
    return Records.read(type, cell.array(), 0);
  }

  private static void check(SoftAssertions softly, String from, Case each, Callable<Object> value)
      throws Exception {
    if (each.expected() instanceof Refused refused) {
      softly
          .assertThatThrownBy(value::call, "%s from %s", each, from)
          .isInstanceOfAny(IllegalArgumentException.class, SluiceException.class)
          .hasMessageContaining(refused.message());
    } else {
      softly.assertThat(value.call()).as("%s from %s", each, from).isEqualTo(each.expected());
    }
  }
}
