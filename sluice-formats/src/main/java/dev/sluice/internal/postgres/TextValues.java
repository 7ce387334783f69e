package dev.sluice.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.ValueText;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads values as the server prints them, with its dates in the ISO style. */
public final class TextValues {
  private TextValues() {}

  /** Throws {@link IllegalArgumentException} if the type cannot hold the value exactly. */
  public static Object parse(Type type, String text) {
    try {
      return switch (type.typeId()) {
        case STRING -> text;
        case BOOLEAN -> bool(text);
        case INTEGER -> Integer.valueOf(text);
        case LONG -> Long.valueOf(text);
        case FLOAT -> Float.valueOf(text);
        case DOUBLE -> Double.valueOf(text);
        case DECIMAL -> new BigDecimal(text);
        case UUID -> UUID.fromString(text);
        case BINARY -> ByteBuffer.wrap(bytes(text));
        case DATE -> date(text);
        case TIME -> time(text, 0, text.length());
        case TIMESTAMP -> timestamp(text, ((Types.TimestampType) type).shouldAdjustToUTC());
        case LIST -> list(type.asListType().elementType(), text);
        default -> throw new IllegalStateException("No column is a " + type);
      };
    } catch (IllegalArgumentException
        | DateTimeException
        | ArithmeticException
        | IndexOutOfBoundsException e) {
      throw new IllegalArgumentException(
          "Iceberg's %s cannot hold %s".formatted(type, ValueText.quote(text)), e);
    }
  }

  private static boolean bool(String text) {
    check(text.equals("t") || text.equals("f"));
    return text.equals("t");
  }

  /** In hexadecimal digits, or in the older form, where a backslash comes before octal digits. */
  private static byte[] bytes(String text) {
    if (text.startsWith("\\x")) {
      return HexFormat.of().parseHex(text, 2, text.length());
    }
    byte[] written = text.getBytes(UTF_8);
    int size = 0;
    for (int at = 0; at < written.length; at++) {
      byte next = written[at];
      if (next == '\\' && written[++at] != '\\') {
        String digits = new String(written, at, 3, UTF_8);
        check(digits.matches("[0-3][0-7][0-7]"));
        next = (byte) Integer.parseInt(digits, 8);
        at += 2;
      }
      written[size++] = next;
    }
    return Arrays.copyOf(written, size);
  }

  // A year has four digits or more, and there is no year 0: 1 BC comes before 1.
  private static LocalDate date(String text) {
    int dash = text.indexOf('-');
    int year = number(text, 0, dash);
    return LocalDate.of(
        text.endsWith(" BC") ? 1 - year : year,
        number(text, dash + 1, dash + 3),
        number(text, dash + 4, dash + 6));
  }

  private static LocalTime time(String text, int from, int to) {
    int nanos = 0;
    for (int i = from + 9; i < from + 18; i++) {
      nanos = nanos * 10 + (i < to ? number(text, i, i + 1) : 0);
    }
    return LocalTime.of(
        number(text, from, from + 2),
        number(text, from + 3, from + 5),
        number(text, from + 6, from + 8),
        nanos);
  }

  private static Object timestamp(String text, boolean zoned) {
    int end = text.length() - (text.endsWith(" BC") ? 3 : 0);
    int time = text.indexOf(' ') + 1;
    int sign = Math.max(text.indexOf('+', time), text.indexOf('-', time));
    check(zoned == (sign >= 0));
    LocalDateTime local = LocalDateTime.of(date(text), time(text, time, zoned ? sign : end));
    // PostgreSQL counts from 2000, and so reaches thirty years further than Iceberg.
    check(local.getYear() < 294_247);
    return zoned
        ? local
            .atOffset(ZoneOffset.of(text.substring(sign, end)))
            .withOffsetSameInstant(ZoneOffset.UTC)
        : local;
  }

  private static int number(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }

  /**
   * Takes only an array of one dimension that starts at 1. Any other has {@code [} or two braces.
   */
  private static List<@Nullable Object> list(Type element, String text) {
    check(text.startsWith("{") && !text.startsWith("{{") && text.endsWith("}"));
    List<@Nullable Object> values = new ArrayList<>();
    StringBuilder value = new StringBuilder();
    for (int i = 1; i < text.length() - 1; i++) {
      value.setLength(0);
      boolean quoted = text.charAt(i) == '"';
      if (quoted) {
        for (i++; text.charAt(i) != '"'; i++) {
          value.append(text.charAt(text.charAt(i) == '\\' ? ++i : i));
        }
        check(++i == text.length() - 1 || text.charAt(i) == ',');
      } else {
        for (; i < text.length() - 1 && text.charAt(i) != ','; i++) {
          // The server quotes an element that has any of these.
          check("{\"\\ ".indexOf(text.charAt(i)) < 0);
          value.append(text.charAt(i));
        }
      }
      values.add(!quoted && "NULL".contentEquals(value) ? null : parse(element, value.toString()));
    }
    return values;
  }

  private static void check(boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException();
    }
  }
}
