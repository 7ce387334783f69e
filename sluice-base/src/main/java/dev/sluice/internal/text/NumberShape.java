package dev.sluice.internal.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * How a number is written, if it is written plainly: an optional minus, no leading zero, digits on
 * both sides of any point. An exponent counts only with a point or a sign, since {@code 12E3} is as
 * likely a code.
 */
record NumberShape(
    int integerDigits, int fractionDigits, boolean hasExponent, boolean negativeZero) {
  static @Nullable NumberShape of(byte[] text, int from, int to) {
    int start = text[from] == '-' ? from + 1 : from;
    int point = Digits.end(text, start, to);
    if (point == start || (text[start] == '0' && point > start + 1)) {
      return null;
    }
    int end = point;
    if (point < to && text[point] == '.') {
      end = Digits.end(text, point + 1, to);
      if (end == point + 1) {
        return null;
      }
    }
    int fraction = Math.max(0, end - point - 1);
    if (end < to && !isExponent(text, end, to, fraction > 0)) {
      return null;
    }
    return new NumberShape(
        text[start] == '0' ? 0 : point - start,
        fraction,
        end < to,
        start > from && isZero(text, start, end));
  }

  private static boolean isZero(byte[] text, int from, int to) {
    int at = from;
    while (at < to && (text[at] == '0' || text[at] == '.')) {
      at++;
    }
    return at == to;
  }

  /** Whether an integer or a decimal could hold it as written. They have no minus zero. */
  boolean isExact() {
    return !hasExponent && !negativeZero;
  }

  private static boolean isExponent(byte[] text, int from, int to, boolean afterPoint) {
    boolean signed = from + 1 < to && (text[from + 1] == '-' || text[from + 1] == '+');
    int digits = from + (signed ? 2 : 1);
    return (text[from] | 0x20) == 'e'
        && (signed || afterPoint)
        && digits < to
        && Digits.end(text, digits, to) == to;
  }

  /** Any spelling of a finite number, or null. Refuses what would take long to expand. */
  static @Nullable BigDecimal decimal(byte[] text, int from, int to) {
    if (to - from > 1100) {
      return null;
    }
    try {
      BigDecimal value = new BigDecimal(new String(text, from, to - from, ISO_8859_1).trim());
      return Math.abs((long) value.scale()) > 2000 ? null : value;
    } catch (NumberFormatException e) {
      return null;
    }
  }
}
