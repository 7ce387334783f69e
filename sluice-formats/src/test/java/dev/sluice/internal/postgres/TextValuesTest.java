package dev.sluice.internal.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The texts are as PostgreSQL 15.18 prints them. The days and microseconds since 1970 are that
 * server's too, by subtraction and {@code extract(epoch)}.
 */
class TextValuesTest {
  private static Type type(String name) {
    return name.endsWith("[]")
        ? Types.ListType.ofOptional(1, type(name.replace("[]", "")))
        : Types.fromPrimitiveString(name);
  }

  private static Object parse(String type, String text) {
    return TextValues.parse(type(type), text);
  }

  @SuppressWarnings("unchecked")
  private static List<Object> list(String element, String text) {
    return (List<Object>) parse(element + "[]", text);
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  @Test
  void exactNumbersAndUuids() {
    assertThat(parse("int", "-2147483648")).isEqualTo(Integer.MIN_VALUE);
    assertThat(parse("long", "9223372036854775807")).isEqualTo(Long.MAX_VALUE);
    assertThat(parse("decimal(10,4)", "-1.5000")).isEqualTo(BigDecimal.valueOf(-15_000, 4));
    assertThat(parse("decimal(38,10)", "0.0000000001")).isEqualTo(BigDecimal.valueOf(1, 10));
    assertThat(parse("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"))
        .isEqualTo(new UUID(0xa0eebc999c0b4ef8L, 0xbb6d6bb9bd380a11L));
  }

  @Test
  void floatsKeepEveryBit() {
    assertThat(parse("float", "3.4028235e+38")).isEqualTo(Float.MAX_VALUE);
    assertThat(parse("float", "1e-45")).isEqualTo(Float.MIN_VALUE);
    assertThat(parse("float", "-0")).isEqualTo(-0f);
    assertThat(parse("float", "NaN")).isEqualTo(Float.NaN);
    assertThat(parse("double", "0.30000000000000004")).isEqualTo(0.1 + 0.2);
    assertThat(parse("double", "9.999999999999999e+22")).isEqualTo(1e23);
    assertThat(parse("double", "5e-324")).isEqualTo(Double.MIN_VALUE);
    assertThat(parse("double", "-Infinity")).isEqualTo(Double.NEGATIVE_INFINITY);
  }

  @Test
  void bytesInEitherOutputForm() {
    assertThat(parse("binary", "\\x")).isEqualTo(bytes(""));
    assertThat(parse("binary", "\\x00ff5c27410a")).isEqualTo(bytes("00ff5c27410a"));
    assertThat(parse("binary", "\\000\\377\\\\'A\\012")).isEqualTo(bytes("00ff5c27410a"));
    assertThat(parse("binary", "\\\\x")).isEqualTo(bytes("5c78"));
  }

  @ParameterizedTest
  @CsvSource({
    "1969-12-31, -1",
    "1582-10-10, -141432",
    "0001-01-01, -719162",
    "0001-12-31 BC, -719163",
    "0005-02-29 BC, -720930",
    "4714-11-24 BC, -2440588",
    "5874897-12-31, 2145042905"
  })
  void dates(String text, long days) {
    assertThat(parse("date", text)).isEqualTo(LocalDate.ofEpochDay(days));
  }

  @ParameterizedTest
  @CsvSource({
    "00:00:00, 0",
    "00:00:00.00001, 10",
    "01:02:03.5, 3723500000",
    "23:59:59.999999, 86399999999"
  })
  void times(String text, long micros) {
    assertThat(parse("time", text)).isEqualTo(LocalTime.ofNanoOfDay(micros * 1000));
  }

  @ParameterizedTest
  @CsvSource({
    "1969-12-31 23:59:59.999999, -1",
    "2024-02-29 01:02:03.04, 1709168523040000",
    "0001-12-31 23:59:59.5 BC, -62135596800500000",
    "4714-11-24 00:00:00 BC, -210866803200000000",
    "294246-12-31 23:59:59.999999, 9223371244799999999"
  })
  void timestamps(String text, long micros) {
    assertThat(DateTimeUtil.microsFromTimestamp((LocalDateTime) parse("timestamp", text)))
        .isEqualTo(micros);
  }

  /** In the zones UTC, America/St_Johns and Asia/Kathmandu. */
  @ParameterizedTest
  @CsvSource({
    "2024-07-01 12:00:00.25+00, 1719835200250000",
    "2024-07-01 09:30:00.25-02:30, 1719835200250000",
    "2024-07-01 17:45:00.25+05:45, 1719835200250000",
    "1799-12-31 20:29:08-03:30:52, -5364662400000000",
    "0044-03-15 12:00:00+00 BC, -63517780800000000",
    "0044-03-15 08:29:08-03:30:52 BC, -63517780800000000",
    "10000-01-01 05:45:00+05:45, 253402300800000000"
  })
  void instants(String text, long micros) {
    OffsetDateTime instant = (OffsetDateTime) parse("timestamptz", text);
    assertThat(DateTimeUtil.microsFromTimestamptz(instant)).isEqualTo(micros);
    assertThat(instant.getOffset()).isEqualTo(ZoneOffset.UTC);
  }

  @Test
  void anArrayOfTextLosesItsQuotesAndKeepsItsNulls() {
    String printed =
        """
        {a,NULL,"NULL","null","","a b","a,b","\\"","\\\\","{x}",é😀,"l
        f"}\
        """;
    assertThat(list("string", printed))
        .containsExactly(
            "a", null, "NULL", "null", "", "a b", "a,b", "\"", "\\", "{x}", "é😀", "l\nf");
  }

  @Test
  void elementsAreReadAsTheirType() {
    assertThat(list("int", "{}")).isEmpty();
    assertThat(list("int", "{1,NULL,-3}")).containsExactly(1, null, -3);
    assertThat(list("boolean", "{t,f}")).containsExactly(true, false);
    assertThat(list("binary", "{\"\\\\x00ff\",\"\\\\x\"}"))
        .containsExactly(bytes("00ff"), bytes(""));
    assertThat(list("date", "{\"0001-12-31 BC\"}")).containsExactly(LocalDate.ofEpochDay(-719163));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "decimal(9,2) | NaN",
        "decimal(9,2) | Infinity",
        "int | 4294967295",
        "date | infinity",
        "time | 24:00:00",
        "timestamp | 294276-12-31 23:59:59.999999",
        "timestamp | 2024-07-01 12:00:00.25+00",
        "timestamptz | 2024-02-29 01:02:03.04",
        "int[] | {{1,2},{3,4}}",
        "int[] | [0:1]={1,2}",
        "date[] | {infinity}"
      })
  void whatTheTypeCannotHoldIsRefusedByName(String type, String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse(type, text))
        .withMessageContainingAll("cannot hold", text);
  }
}
