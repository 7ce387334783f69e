package dev.sluice.internal.formats.definition;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates as MySQL alone takes them. */
public final class MySqlDates {
  private static final Pattern ZERO = Pattern.compile("0000-00-00([ T]00:00:00(\\.0*)?)?");
  private static final Pattern LOOSE =
      Pattern.compile(
          "(\\d{4})\\p{Punct}(\\d\\d?)\\p{Punct}(\\d\\d?)"
              + "(?:[ T](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(\\.\\d{1,9})?)?)?");
  private static final Pattern DIGITS_ALONE =
      Pattern.compile("(\\d{4})(\\d\\d)(\\d\\d)(?:(\\d\\d)(\\d\\d)(\\d\\d)(\\.\\d{1,9})?)?");

  private MySqlDates() {}

  /** Whether the text is 0000-00-00, perhaps with a time of zeros. */
  public static boolean isZero(byte[] text, int from, int to) {
    return to - from > 4
        && text[from] == '0'
        && text[from + 4] == '-'
        && ZERO.matcher(new String(text, from, to - from, ISO_8859_1)).matches();
  }

  /**
   * Writes a date such as 1971/3/9 or 19710309 in the usual way. Null if the text is none, or has a
   * time of day that is not wanted. A year must have four digits.
   */
  static @Nullable String usual(String written, boolean withTime) {
    Matcher parts = LOOSE.matcher(written);
    if (!parts.matches() && !parts.usePattern(DIGITS_ALONE).matches()) {
      return null;
    }
    String date = parts.group(1) + "-" + padded(parts.group(2)) + "-" + padded(parts.group(3));
    String time =
        String.join(":", padded(parts.group(4)), padded(parts.group(5)), padded(parts.group(6)))
            + Objects.requireNonNullElse(parts.group(7), "");
    return withTime ? date + " " + time : time.matches("[0:.]*") ? date : null;
  }

  private static String padded(@Nullable String digits) {
    return digits == null ? "00" : digits.length() == 1 ? "0" + digits : digits;
  }
}
