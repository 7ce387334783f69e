package dev.sluice.internal.formats.csv;

import dev.sluice.load.CsvOptions;
import java.time.LocalDate;
import java.time.Month;
import java.time.YearMonth;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Dates and times as people write them. */
final class DateText {
  private static final int SHORTEST = 5;
  private static final int LONGEST = 64;
  private static final int FIRST_SHORT_YEAR = 69;
  private static final String TIME =
      "(?<hour>\\d{1,2})(?<rest>:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?)"
          + "(?:[ \\u202F]?(?<half>[AaPp])[Mm])?";
  private static final String THEN_TIME =
      "(?:(?:T|,? +)" + TIME + "(?<zone> ?(?:Z|UTC|[+-][\\d:]{2,5}))?)?";
  private static final Pattern ONLY_TIME = Pattern.compile(TIME);
  private static final Pattern AFTER_DATE = Pattern.compile(THEN_TIME);
  private static final Pattern VERSION = Pattern.compile("\\d{4}\\.(\\d\\.\\d\\d?|\\d\\d\\.\\d)");
  private static final Pattern PACKED = Pattern.compile("(\\d{4})(\\d\\d)(\\d\\d)");
  private static final List<Pattern> NAMED =
      List.of(
          Pattern.compile(
              "(?<day>\\d{1,2})[-/ ](?<month>[A-Za-z]{3,9})\\.?[-/ ](?<year>\\d{4}|\\d\\d)"
                  + THEN_TIME),
          Pattern.compile(
              "(?<month>[A-Za-z]{3,9})\\.? (?<day>\\d{1,2}),? (?<year>\\d{4})" + THEN_TIME));

  private DateText() {}

  /**
   * The date or timestamp in ISO's form, or null if the text is none.
   *
   * @param order null to take only what needs none
   * @param shortYears whether a year may have two digits
   */
  static @Nullable String rewrite(
      CharSequence written, CsvOptions.@Nullable DateOrder order, boolean shortYears) {
    if (written.length() > LONGEST || written.length() < SHORTEST) {
      return null;
    }
    String text = written.toString();
    int second = digitsEnd(text, 0) + 1;
    int third = digitsEnd(text, second) + 1;
    int end = digitsEnd(text, third);
    if (second > 1 && third > second + 1 && third <= second + 3 && end > third) {
      char mark = text.charAt(second - 1);
      return "-/.".indexOf(mark) < 0 || text.charAt(third - 1) != mark
          ? null
          : withTime(
              ofNumbers(
                  text.substring(0, second - 1),
                  text.substring(second, third - 1),
                  text.substring(third, end),
                  mark,
                  order,
                  shortYears),
              text.substring(end));
    }
    for (Pattern pattern : NAMED) {
      Matcher named = pattern.matcher(text);
      if (named.matches()) {
        return withTime(
            date(
                year(named.group("year"), shortYears),
                month(named.group("month")),
                named.group("day")),
            named);
      }
    }
    return null;
  }

  /** Under the first order that fits, with years of two digits allowed. */
  static @Nullable String rewriteSomehow(CharSequence text) {
    return Stream.of(CsvOptions.DateOrder.values())
        .flatMap(order -> Stream.ofNullable(rewrite(text, order, true)))
        .findFirst()
        .orElse(null);
  }

  /** Whether it is like 2024.1.2. Programs that write the year first pad the month and the day. */
  static boolean mayBeVersion(CharSequence text) {
    return VERSION.matcher(text).matches();
  }

  private static int digitsEnd(String text, int from) {
    int at = from;
    while (at < text.length()
        && at < from + 4
        && text.charAt(at) >= '0'
        && text.charAt(at) <= '9') {
      at++;
    }
    return at;
  }

  /** For a column that is known to hold dates, where 20250304 can be no number. */
  static @Nullable String rewritePacked(String text) {
    Matcher packed = PACKED.matcher(text);
    return packed.matches()
        ? date(
            Integer.parseInt(packed.group(1)), Integer.parseInt(packed.group(2)), packed.group(3))
        : null;
  }

  static @Nullable String rewriteTime(String text) {
    Matcher time = ONLY_TIME.matcher(text);
    return time.matches() ? time(time) : null;
  }

  private static @Nullable String ofNumbers(
      String a,
      String b,
      String c,
      char mark,
      CsvOptions.@Nullable DateOrder order,
      boolean shortYears) {
    // 1.2.10 is a version.
    boolean mayBeShort = shortYears && (mark == '/' || a.length() + b.length() + c.length() == 6);
    if (a.length() > 2 || order == CsvOptions.DateOrder.YMD) {
      return c.length() > 2 ? null : date(year(a, mayBeShort), Integer.parseInt(b), c);
    } else if (order == null && Integer.parseInt(a) != Integer.parseInt(b)) {
      return null;
    }
    boolean dayFirst = order == CsvOptions.DateOrder.DMY;
    return date(year(c, mayBeShort), Integer.parseInt(dayFirst ? b : a), dayFirst ? a : b);
  }

  /** 0 if it is none. */
  private static int year(String digits, boolean mayBeShort) {
    int year = Integer.parseInt(digits);
    if (digits.length() == 2 && mayBeShort) {
      return year + (year < FIRST_SHORT_YEAR ? 2000 : 1900);
    }
    return digits.length() == 4 ? year : 0;
  }

  private static int month(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    return Stream.of(Month.values())
        .filter(
            month ->
                month.name().equals(upper)
                    || (upper.length() <= 4 && month.name().startsWith(upper)))
        .mapToInt(Month::getValue)
        .findFirst()
        .orElse(0);
  }

  private static @Nullable String date(int year, int month, String day) {
    boolean real =
        year > 0
            && month >= 1
            && month <= 12
            && YearMonth.of(year, month).isValidDay(Integer.parseInt(day));
    return real ? LocalDate.of(year, month, Integer.parseInt(day)).toString() : null;
  }

  private static @Nullable String withTime(@Nullable String date, String rest) {
    if (rest.isEmpty()) {
      return date;
    }
    Matcher time = AFTER_DATE.matcher(rest);
    return time.matches() ? withTime(date, time) : null;
  }

  private static @Nullable String withTime(@Nullable String date, Matcher parts) {
    if (date == null || parts.group("hour") == null) {
      return date;
    }
    String time = time(parts);
    return time == null
        ? null
        : date + " " + time + Objects.requireNonNullElse(parts.group("zone"), "");
  }

  private static @Nullable String time(Matcher parts) {
    int hour = Integer.parseInt(parts.group("hour"));
    String half = parts.group("half");
    if (half != null) {
      if (hour < 1 || hour > 12) {
        return null;
      }
      hour = hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
    }
    return (hour < 10 ? "0" : "") + hour + parts.group("rest").replace(',', '.');
  }
}
