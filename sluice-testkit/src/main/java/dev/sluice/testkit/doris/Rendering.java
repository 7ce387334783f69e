package dev.sluice.testkit.doris;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Stored values as queries show them. */
final class Rendering {
  private static final DateTimeFormatter MICROS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);
  private static final int WHOLE_SECONDS = "2000-01-01 00:00:00".length();

  private Rendering() {}

  /** A cell of the SQL endpoint's JSON: booleans and numbers stay so, except for LARGEINT. */
  static @Nullable Object cell(@Nullable Object value, Type type) {
    boolean plain =
        value instanceof Boolean || (value instanceof Number && type.kind() != Type.Kind.LARGEINT);
    return plain ? value : text(value, type);
  }

  static @Nullable String text(@Nullable Object value, Type type) {
    if (value instanceof Boolean flag) {
      return flag ? "1" : "0";
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof LocalDateTime time) {
      return time(time, type.scale());
    } else if (value instanceof List<?> list) {
      StringJoiner out = new StringJoiner(", ", "[", "]");
      list.forEach(item -> out.add(element(item, type.children().get(0))));
      return out.toString();
    } else if (value instanceof Map<?, ?> map) {
      StringJoiner out = new StringJoiner(", ", "{", "}");
      map.forEach((key, item) -> out.add(entry(key, item, type)));
      return out.toString();
    }
    return value == null ? null : value.toString();
  }

  /** The value with its floats and doubles cut to the digits that 4.x shows, for {@link #text}. */
  static @Nullable Object rounded(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(Rendering::rounded).toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new LinkedHashMap<>();
      map.forEach((key, item) -> entries.put(rounded(key), rounded(item)));
      return entries;
    } else if ((value instanceof Float || value instanceof Double)
        && Double.isFinite(((Number) value).doubleValue())) {
      MathContext digits = new MathContext(value instanceof Float ? 7 : 16, RoundingMode.HALF_EVEN);
      return new BigDecimal(((Number) value).doubleValue(), digits).toString();
    }
    return value;
  }

  static String time(LocalDateTime time, int scale) {
    return MICROS.format(time).substring(0, WHOLE_SECONDS + (scale == 0 ? 0 : scale + 1));
  }

  private static String entry(Object key, Object value, Type type) {
    if (type.kind() == Type.Kind.MAP) {
      return element(key, type.children().get(0)) + ":" + element(value, type.children().get(1));
    }
    return "\""
        + key
        + "\":"
        + element(value, type.children().get(type.fieldNames().indexOf(key.toString())));
  }

  private static String element(@Nullable Object value, Type type) {
    String text = String.valueOf(text(value, type));
    return value != null && (type.isText() || type.isTime()) ? "\"" + text + "\"" : text;
  }
}
