package dev.sluice.doris;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;

/** Edge and random values of each type, and what the double should hold for them. */
final class Samples {
  private static final LocalDateTime FIRST = LocalDateTime.of(0, 3, 1, 0, 0);
  private static final LocalDateTime LAST = LocalDateTime.of(9999, 12, 31, 23, 59, 59, 999_999_000);
  private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0);
  private static final List<String> PIECES =
      List.of(
          "\\N",
          "",
          "\uFEFF",
          " ",
          "null",
          "NULL",
          "\\",
          "\"",
          "'",
          ",",
          "\n",
          "\r",
          "\r\n",
          "\t",
          "\0",
          "\u001f",
          "\u007f",
          "\\n",
          "\\u00e9",
          "é",
          "水闸",
          "🌊",
          "\u2028",
          "[",
          "]",
          "{",
          "}",
          ":",
          "\",\"",
          "a",
          "!#",
          "seven c",
          "plain text",
          "x".repeat(253),
          "x".repeat(254));

  private Samples() {}

  /** The edge cases for the first numbers, then random values with some NULL. */
  static Object value(Type type, int number, Random random) {
    List<?> edges = edges(type);
    if (number < edges.size()) {
      return edges.get(number);
    }
    return random.nextInt(10) == 0 ? null : random(type, random);
  }

  private static List<?> edges(Type type) {
    return switch (type.typeId()) {
      case INTEGER ->
          List.of(0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, 99_999_999, 100_000_000, 10_000_000);
      case LONG -> List.of(0L, Long.MIN_VALUE, Long.MAX_VALUE, (1L << 53) + 1);
      case FLOAT ->
          List.of(
              0f, -0f, 0.1f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN, Float.NEGATIVE_INFINITY);
      case DOUBLE ->
          List.of(
              -0d, 2e23, Double.MIN_VALUE, -Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY);
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        BigInteger most = BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE);
        yield Stream.of(
                BigInteger.ZERO,
                BigInteger.ONE.negate(),
                most,
                most.negate(),
                most.min(BigInteger.ONE.shiftLeft(63)))
            .map(digits -> new BigDecimal(digits, decimal.scale()))
            .toList();
      }
      case DATE ->
          Stream.of(
                  "0000-01-01",
                  "0000-02-28",
                  "0000-03-01",
                  "1582-10-10",
                  "1900-02-28",
                  "1969-12-31",
                  "2000-02-29",
                  "2024-02-29",
                  "9999-12-31")
              .map(LocalDate::parse)
              .toList();
      case TIME -> List.of(LocalTime.MIDNIGHT, LAST.toLocalTime());
      case TIMESTAMP ->
          Stream.of(FIRST, LAST, EPOCH.minusNanos(1000)).map(time -> zoned(type, time)).toList();
      case TIMESTAMP_NANO ->
          Stream.of(-1L, Long.MAX_VALUE, Long.MIN_VALUE / 2)
              .map(nanos -> zoned(type, EPOCH.plusNanos(nanos)))
              .toList();
      case STRING -> PIECES;
      default -> List.of();
    };
  }

  private static Object random(Type type, Random random) {
    return switch (type.typeId()) {
      case BOOLEAN -> random.nextBoolean();
      case INTEGER -> random.nextInt() >> random.nextInt(32);
      case LONG -> random.nextLong() >> random.nextInt(64);
      case FLOAT -> Float.intBitsToFloat(random.nextInt());
      case DOUBLE -> Double.longBitsToDouble(random.nextLong());
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        BigInteger digits =
            new BigInteger(160, random)
                .mod(BigInteger.TEN.pow(1 + random.nextInt(decimal.precision())));
        yield new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
      }
      case DATE -> time(random).toLocalDate();
      case TIME -> time(random).toLocalTime();
      case TIMESTAMP -> zoned(type, time(random));
      case TIMESTAMP_NANO -> zoned(type, EPOCH.plusNanos(random.nextLong() / 2));
      case STRING ->
          random
              .ints(random.nextInt(6), 0, PIECES.size())
              .mapToObj(PIECES::get)
              .collect(Collectors.joining());
      case UUID -> new UUID(random.nextLong(), random.nextLong());
      case FIXED -> bytes(((Types.FixedType) type).length(), random);
      case BINARY, GEOMETRY, GEOGRAPHY -> ByteBuffer.wrap(bytes(random.nextInt(300), random));
      case LIST ->
          Stream.generate(() -> element(type.asListType().elementType(), random))
              .limit(random.nextInt(4))
              .toList();
      case MAP -> {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
          map.put(
              element(type.asMapType().keyType(), random),
              element(type.asMapType().valueType(), random));
        }
        map.remove(null);
        yield map;
      }
      case STRUCT -> {
        Record struct = GenericRecord.create(type.asStructType());
        type.asStructType()
            .fields()
            .forEach(field -> struct.setField(field.name(), element(field.type(), random)));
        yield struct;
      }
      case UNKNOWN, VARIANT -> null;
    };
  }

  /** Leaves out what is refused inside a nested value. */
  private static Object element(Type type, Random random) {
    Object value = value(type, random.nextInt(60), random);
    if (value instanceof String text && text.contains("'")) {
      return text.replace("\"", "");
    }
    return value instanceof Number number && !Double.isFinite(number.doubleValue()) ? null : value;
  }

  private static LocalDateTime time(Random random) {
    return FIRST.plus(random.nextLong(ChronoUnit.MICROS.between(FIRST, LAST)), ChronoUnit.MICROS);
  }

  private static Object zoned(Type type, LocalDateTime time) {
    return type.toString().startsWith("timestamptz") ? time.atOffset(ZoneOffset.UTC) : time;
  }

  private static byte[] bytes(int length, Random random) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  /** What the double holds in a column of the type that Sluice chooses. */
  static Object stored(Type type, Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.typeId()) {
      case INTEGER -> ((Integer) value).longValue();
      case TIME -> format("HH:mm:ss.SSSSSS", value);
      case TIMESTAMP -> LocalDateTime.from((TemporalAccessor) value);
      case TIMESTAMP_NANO -> format("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", value);
      case UUID -> value.toString();
      case FIXED -> HexFormat.of().formatHex((byte[]) value);
      case BINARY -> HexFormat.of().formatHex(ByteBuffers.toByteArray((ByteBuffer) value));
      case LIST ->
          ((List<?>) value)
              .stream().map(item -> stored(type.asListType().elementType(), item)).toList();
      case MAP -> {
        Map<Object, Object> map = new HashMap<>();
        ((Map<?, ?>) value)
            .forEach(
                (key, item) ->
                    map.put(
                        stored(type.asMapType().keyType(), key),
                        stored(type.asMapType().valueType(), item)));
        yield map;
      }
      case STRUCT -> {
        Map<Object, Object> struct = new HashMap<>();
        for (NestedField field : type.asStructType().fields()) {
          struct.put(field.name(), stored(field.type(), ((Record) value).getField(field.name())));
        }
        yield struct;
      }
      default -> value;
    };
  }

  private static String format(String pattern, Object time) {
    return DateTimeFormatter.ofPattern(pattern, Locale.ROOT).format((TemporalAccessor) time);
  }
}
