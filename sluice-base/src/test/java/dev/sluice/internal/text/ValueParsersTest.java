package dev.sluice.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Utf8;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Bytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValueParsersTest {
  private static String parse(String typeName, Spelling spelling, ZoneId zone, String text) {
    Type type = Types.fromPrimitiveString(typeName);
    // Digits on both sides show whether a parser reads outside its field.
    byte[] padded = ("9" + text + "9".repeat(Bytes.PADDING + 8)).getBytes(UTF_8);
    Buffer cell = new Buffer(0);
    if (!ValueParsers.of(type, spelling, zone)
        .parse(padded, 1, 1 + text.getBytes(UTF_8).length, cell)) {
      assertThat(cell.size()).isZero();
      return null;
    }
    assertThat(Cells.end(cell.array(), 0)).isEqualTo(cell.size());
    return ValueText.ofCell(type, cell.array(), 0);
  }

  private static String parse(String type, String text) {
    return parse(type, Spelling.ANY, null, text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          int|2147483647|2147483647
          int|2147483648|
          int|-2147483648|-2147483648
          int|01|1
          int|+1|1
          int|1.0|1
          int|1.5|
          int|-|
          int|1_000|
          int|1e999999999|
          long|9223372036854775807|9223372036854775807
          long|-9223372036854775808|-9223372036854775808
          long|9223372036854775808|
          decimal(5,2)|1.5|1.50
          decimal(5,2)|1.500|1.50
          decimal(5,2)|1.001|
          decimal(5,2)|-999.99|-999.99
          decimal(5,2)|1000|
          decimal(5,2)|1.2.3|
          decimal(5,2)|1..25|
          decimal(5,2)|-0.00|0.00
          decimal(5,2)|1e2|100.00
          decimal(38,0)|-99999999999999999999999999999999999999|-99999999999999999999999999999999999999
          decimal(38,38)|0.1|0.10000000000000000000000000000000000000
          double|0.1|0.1
          double|0.10000000000000001|0.1
          double|9007199254740993|
          double|0.12345678901234567890123|
          double|1e400|
          double|1e99999999999999999999|
          double|1.0e+4294967296|
          double|12345678901234567890123.5|
          float|1.0e39|
          double|1e-400|
          double|4.9e-324|4.9E-324
          double|-0.0|-0.0
          double|nan|NaN
          double|-Infinity|-Infinity
          double|1d|
          double|0x1p3|
          float|16777216|1.6777216E7
          float|16777217|
          float|0.1|0.1
          float|3.14159265358979|
          boolean|TRUE|true
          boolean|0|false
          boolean|maybe|
          date|2024-02-29|2024-02-29
          date|2023-02-29|
          date|1900-02-29|
          date|0000-00-00|
          date|2024-13-01|
          date|2024-1-1|
          date|03/04/2025|
          time|23:59:59.999999|23:59:59.999999
          time|24:00:00|
          time|12:00:00.0000001|
          time|12:00:00.|
          timestamp|2024-03-01 12:30|2024-03-01T12:30:00
          timestamp|2024-03-01|2024-03-01T00:00:00
          timestamp|1969-12-31T23:59:59.999999000|1969-12-31T23:59:59.999999
          timestamp|2024-03-01T12:30:00.1234567|
          timestamp|2024-03-01T12:30:00Z|
          timestamp|2024-03-01T23:59:60|
          timestamp|2024-03-01T|
          timestamptz|2024-03-01 12:30:00+02|2024-03-01T10:30:00Z
          timestamptz|2024-03-01T12:30:00.5-0530|2024-03-01T18:00:00.5Z
          timestamptz|2024-03-01 12:30:00 UTC|2024-03-01T12:30:00Z
          timestamptz|2024-03-01 12:30:00|
          timestamp_ns|2262-04-11T23:47:16.854775807|2262-04-11T23:47:16.854775807
          timestamp_ns|2262-04-11T23:47:16.854775808|
          timestamp_ns|1500-01-01|
          uuid|F79C3E09-677C-4BBD-A479-3F349CB785E7|f79c3e09-677c-4bbd-a479-3f349cb785e7
          uuid|1-1-1-1-1|
          uuid|f79c3e09-677c-4bbd-a479+3f349cb785e7|
          uuid|f79c3e09-677c-4bbd-a479-3f349cb785eg|
          fixed[2]|0xABcd|0xabcd
          fixed[2]|ab|
          binary|\\x00ff|0x00ff
          binary|abc|
          """)
  void storesExactlyOrRefuses(String type, String text, String stored) {
    assertThat(parse(type, text)).isEqualTo(stored);
  }

  @Test
  void everyDayAgreesWithTheJdk() {
    for (LocalDate day = LocalDate.of(1, 1, 1);
        day.getYear() < 10_000;
        day = day.plusDays(day.getYear() / 200 == 10 ? 1 : 53)) {
      byte[] text = (day + " ".repeat(Bytes.PADDING)).getBytes(UTF_8);
      assertThat(IsoTime.days(text, 0)).isEqualTo(day.toEpochDay());
    }
  }

  @Test
  void randomNumbersAgreeWithTheJdk() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      BigDecimal value =
          new BigDecimal(new BigInteger(1 + random.nextInt(80), random), random.nextInt(7));
      value = random.nextBoolean() ? value : value.negate();
      int scale = random.nextInt(9);
      int precision = Math.max(1, scale + random.nextInt(25));
      boolean fits =
          value.stripTrailingZeros().scale() <= scale
              && value.abs().compareTo(BigDecimal.TEN.pow(precision - scale)) < 0;
      String text = value.toPlainString();
      assertThat(parse("decimal(" + precision + "," + scale + ")", text))
          .as(text)
          .isEqualTo(fits ? value.setScale(scale).toPlainString() : null);
      if (value.precision() <= 15) {
        assertThat(Double.valueOf(parse("double", text))).isEqualTo(Double.valueOf(text));
      }
      if (value.precision() <= 6) {
        assertThat(Float.valueOf(parse("float", text))).isEqualTo(Float.valueOf(text));
      }
      double any = Double.longBitsToDouble(random.nextLong());
      if (Double.isFinite(any)) {
        assertThat(
                Double.valueOf(
                    parse("double", new BigDecimal(any).round(new MathContext(17)).toString())))
            .isEqualTo(any);
        assertThat(Double.valueOf(parse("double", Double.toString(any)))).isEqualTo(any);
      }
    }
  }

  @Test
  void numbersOfUpTo40DigitsAreStoredExactlyOrRefused() {
    Random random = new Random(2);
    for (int i = 0; i < 20_000; i++) {
      BigInteger digits =
          new BigInteger(1 + random.nextInt(133), random)
              .shiftRight(random.nextInt(4) / 3 * 64)
              .shiftLeft(random.nextInt(4) / 3 * 64);
      digits = random.nextBoolean() ? digits : digits.negate();
      assertThat(parse("long", digits.toString()))
          .isEqualTo(digits.bitLength() < Long.SIZE ? digits.toString() : null);
      int precision = 19 + random.nextInt(20);
      int scale = random.nextInt(precision + 1);
      BigDecimal value = new BigDecimal(digits, random.nextInt(scale + 1));
      BigDecimal stored = value.setScale(scale);
      assertThat(parse("decimal(" + precision + "," + scale + ")", value.toPlainString()))
          .isEqualTo(stored.precision() <= precision ? stored.toPlainString() : null);
    }
  }

  /** The decimals are near to floats and doubles, and near to halfway between two of them. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void quickRoundingIsTheJdksAndGivesTheDigitsBack(boolean single) {
    Random random = new Random(3);
    int decided = 0;
    for (int i = 0; i < 40_000; i++) {
      double near =
          Math.scalb(
              random.nextInt(8) == 0 ? 1 : 1 + random.nextDouble(),
              random.nextBoolean() ? random.nextInt(-20, 64) : random.nextInt(-140, 127));
      near = single ? (float) near : near;
      double next = single ? Math.nextDown((float) near) : Math.nextDown(near);
      BigDecimal written =
          new BigDecimal(near)
              .add(new BigDecimal(random.nextBoolean() ? near : next))
              .multiply(new BigDecimal("0.5"))
              .round(new MathContext(1 + random.nextInt(18)));
      double quick =
          NearestFloat.of(written.unscaledValue().longValueExact(), -written.scale(), single);
      if (!Double.isNaN(quick)) {
        decided++;
        String text = written.toString();
        assertThat(quick).isEqualTo(single ? Float.parseFloat(text) : Double.parseDouble(text));
        assertThat(new BigDecimal(quick).subtract(written).abs())
            .isLessThan(BigDecimal.valueOf(5, written.scale() + 1));
        String stored = parse(single ? "float" : "double", text);
        assertThat(single ? Float.parseFloat(stored) : Double.parseDouble(stored)).isEqualTo(quick);
      }
    }
    assertThat(decided).isGreaterThan(single ? 20_000 : 35_000);
  }

  @Test
  void aLocalTimeNeedsAZoneInWhichItHappenedOnce() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    assertThat(parse("timestamptz", Spelling.ANY, berlin, "2024-07-01 12:00:00"))
        .isEqualTo("2024-07-01T10:00:00Z");
    assertThat(parse("timestamptz", Spelling.ANY, berlin, "2024-03-31 02:30:00")).isNull();
    assertThat(parse("timestamptz", Spelling.ANY, berlin, "2024-10-27 02:30:00")).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1;-20;0|long
          1;007|string
          1;+4420|string
          1;12E3|string
          1;2.50|decimal(18, 2)
          1.0|decimal(18, 1)
          9223372036854775808|decimal(38, 0)
          123456789012345678;0.5|decimal(38, 1)
          123456789012345678901234567890123456789|string
          1.5;2.5e-7|double
          1e-7;9007199254740993|string
          1.5;NaN|string
          true;FALSE|boolean
          true;1|string
          y;n|string
          2024-01-01|date
          2024-01-01;2024-01-01 10:00:00|timestamp
          2024-01-01T10:00:00Z|timestamptz
          2024-01-01T10:00:00Z;2024-01-01T10:00:00|string
          2024-01-01T10:00:00.123456789|string
          2024-02-30|string
          """)
  void guessesATypeThatHoldsEveryValueInAnyOrder(String values, String type) {
    TypeGuess inOrder = new TypeGuess();
    List<TypeGuess> singles = new ArrayList<>();
    for (String value : values.split(";")) {
      byte[] text = (value + " ".repeat(Bytes.PADDING)).getBytes(UTF_8);
      inOrder.see(text, 0, value.length());
      singles.add(0, new TypeGuess());
      singles.get(0).see(text, 0, value.length());
      assertThat(parse(type, Spelling.PLAIN, null, value)).isNotNull();
    }
    TypeGuess merged = new TypeGuess();
    singles.forEach(merged::merge);
    assertThat(inOrder.type()).hasToString(type).isEqualTo(merged.type());
  }

  @Test
  void utf8AgreesWithTheJdk() {
    Random random = new Random(1);
    int[] edges = {
      0x41, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0,
      0xF4, 0xF5, 0xFF
    };
    for (int i = 0; i < 200_000; i++) {
      int length = 1 + random.nextInt(4);
      byte[] text = new byte[length + Bytes.PADDING];
      for (int at = 0; at <= length; at++) {
        text[at] = (byte) edges[random.nextInt(edges.length)];
      }
      boolean valid =
          Arrays.equals(
              new String(text, 0, length, UTF_8).getBytes(UTF_8), Arrays.copyOf(text, length));
      assertThat(Utf8.isValid(text, 0, length)).isEqualTo(valid);
    }
  }
}
