package dev.sluice.verify.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Reads the primitive values of a {@link Copy} as the lake's types. For one thread. */
final class Scalars {
  private static final MathContext FLOAT_DIGITS = new MathContext(7, RoundingMode.HALF_EVEN);
  private static final MathContext DOUBLE_DIGITS = new MathContext(16, RoundingMode.HALF_EVEN);

  private final Map<Type, ValueParser> parsers = new HashMap<>();
  private final Buffer text = new Buffer(0);
  private final boolean roundsFloats;

  /** If floats are rounded, it is to the digits of {@link Copy#roundsFloats}. */
  Scalars(boolean roundsFloats) {
    this.roundsFloats = roundsFloats;
  }

  /** Adds the value's cell. Returns false, and adds nothing, if it is not exactly of the type. */
  boolean add(Type type, Object value, Buffer out) {
    int start = out.size();
    try {
      convert(type, value, out);
      return true;
    } catch (ArithmeticException
        | ClassCastException
        | IllegalArgumentException
        | DateTimeException e) {
      out.resize(start);
      return false;
    }
  }

  private void convert(Type type, Object value, Buffer out) {
    switch (type.typeId()) {
      case BOOLEAN, UNKNOWN -> Cells.addNumber(out, truth(value));
      case INTEGER -> Values.add(out, type, Math.toIntExact(whole(value)));
      case LONG -> Cells.addNumber(out, whole(value));
      case DECIMAL -> Records.add(out, type, decimal(value));
      // Adding zero makes one value of both zeros, as SQL does.
      case FLOAT -> Values.add(out, type, rounded(Float.parseFloat(floating(value))) + 0.0f);
      case DOUBLE ->
          Values.add(
              out,
              type,
              rounded(
                      value instanceof Number number
                          ? number.doubleValue()
                          : Double.parseDouble(floating(value)))
                  + 0.0);
      case STRING -> Records.add(out, type, ValueText.of(value));
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY ->
          Records.add(
              out,
              type,
              value instanceof String hex
                  ? HexFormat.of().parseHex(hex, hex.startsWith("0x") ? 2 : 0, hex.length())
                  : value);
      case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO, UUID -> addSpelt(type, value, out);
      case STRUCT, LIST, MAP, VARIANT -> throw new IllegalStateException("Nested: " + type);
    }
  }

  private float rounded(float value) {
    return roundsFloats && Float.isFinite(value)
        ? Float.parseFloat(new BigDecimal(value, FLOAT_DIGITS).toString())
        : value;
  }

  private double rounded(double value) {
    return roundsFloats && Double.isFinite(value)
        ? Double.parseDouble(new BigDecimal(value, DOUBLE_DIGITS).toString())
        : value;
  }

  private void addSpelt(Type type, Object value, Buffer out) {
    if (value instanceof Number || (value instanceof String count && isDigits(count))) {
      Cells.addNumber(out, whole(value));
    } else if (value instanceof String spelt) {
      byte[] bytes = spelt.getBytes(UTF_8);
      text.set(bytes, 0, bytes.length);
      if (!parsers
          .computeIfAbsent(type, each -> ValueParsers.of(each, Spelling.ANY, ZoneOffset.UTC))
          .parse(text.array(), 0, text.size(), out)) {
        Records.add(out, type, unusual(type, spelt));
      }
    } else {
      Records.add(out, type, value);
    }
  }

  /** A load takes neither the year 0 nor a date at midnight, but a target can show both. */
  private static Object unusual(Type type, String spelt) {
    LocalDateTime time =
        spelt.contains(":")
            ? LocalDateTime.parse(spelt.replace(' ', 'T').replaceFirst("Z$", ""))
            : LocalDate.parse(spelt).atStartOfDay();
    if (type instanceof Types.TimestampType timestamp
        && time.equals(time.truncatedTo(ChronoUnit.MICROS))) {
      return timestamp.shouldAdjustToUTC() ? time.atOffset(ZoneOffset.UTC) : time;
    } else if (type instanceof Types.DateType && time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
      return time.toLocalDate();
    }
    throw new IllegalArgumentException("Not a " + type);
  }

  private static boolean isDigits(String text) {
    return text.chars().skip(1).allMatch(Character::isDigit);
  }

  private static long truth(Object value) {
    return switch (value.toString()) {
      case "true", "1" -> 1;
      case "false", "0" -> 0;
      default -> throw new IllegalArgumentException("Not a boolean");
    };
  }

  private static long whole(Object value) {
    return value instanceof Long || value instanceof Integer
        ? ((Number) value).longValue()
        : decimal(value).longValueExact();
  }

  private static BigDecimal decimal(Object value) {
    return value instanceof BigDecimal decimal ? decimal : new BigDecimal(value.toString());
  }

  private static String floating(Object value) {
    return switch (value.toString()) {
      case "inf" -> "Infinity";
      case "-inf" -> "-Infinity";
      case "nan", "-nan" -> "NaN";
      default -> value.toString();
    };
  }
}
