package dev.sluice.internal.formats.xlsx;

import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Fault;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Locale;
import java.util.regex.Pattern;

/** What a cell's number means. Excel stores dates and times as days, and only the format tells. */
enum NumberFormat {
  NUMBER,
  DATE,
  TIME,
  DATE_AND_TIME,
  /** Hours that go on past 24. */
  DURATION;

  /** A user can type no more. Excel stores 1.1 as 1.1000000000000001, which is the same double. */
  private static final MathContext TYPED = new MathContext(15, RoundingMode.HALF_UP);

  /** A number with more zeros than this at either end keeps an exponent. */
  private static final int MOST_PLACES = 20;

  private static final long MILLIS_A_DAY = 86_400_000;
  private static final int DAYS_TO_YEAR_10000 = 2_958_466;
  private static final LocalDate DAY_0 = LocalDate.of(1899, 12, 30);
  private static final LocalDate DAY_0_OF_1904 = LocalDate.of(1904, 1, 1);

  /** Excel takes 1900 for a leap year, and this is its 29 February. */
  private static final int FALSE_DAY = 60;

  private static final Pattern ELAPSED = Pattern.compile("\\[(h+|m+|s+)]");

  /** Text to be shown as it is, colours and conditions, and words with the letters of dates. */
  private static final Pattern LITERAL =
      Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[[^]]*]|general|standard|am/pm|e[-+]");

  /** The formats that a workbook need not spell out. Those from 27 are of East Asian versions. */
  static NumberFormat builtIn(int id) {
    return switch (id) {
      case 14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36 -> DATE;
      case 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81 -> DATE;
      case 18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80 -> TIME;
      case 22, 77 -> DATE_AND_TIME;
      case 46, 79 -> DURATION;
      default -> NUMBER;
    };
  }

  /** Of a code such as {@code dd/mm/yyyy} or {@code #,##0.00 "days"}. */
  static NumberFormat of(String code) {
    String lower = Fault.shortened(code).toLowerCase(Locale.ROOT);
    String letters = LITERAL.matcher(lower).replaceAll("");
    boolean hasTime = letters.matches("(?s).*[hs].*");
    if (ELAPSED.matcher(lower).find()) {
      return DURATION;
    } else if (letters.replaceAll("s\\.0+", "s").matches("(?s).*[0#?].*")) {
      return NUMBER;
    } else if (letters.matches("(?s).*[yd].*") || (letters.contains("m") && !hasTime)) {
      return hasTime ? DATE_AND_TIME : DATE;
    }
    return hasTime ? TIME : NUMBER;
  }

  /** The stored number as plain or ISO text. Nothing is left out that the format would hide. */
  String text(String stored, boolean from1904) {
    double days = this == NUMBER ? -1 : Double.parseDouble(stored);
    if (!(days >= 0 && days < DAYS_TO_YEAR_10000)) {
      return number(stored);
    }
    long millis = Math.round(days * MILLIS_A_DAY);
    long day = millis / MILLIS_A_DAY;
    LocalTime clock = LocalTime.ofNanoOfDay(millis % MILLIS_A_DAY * 1_000_000);
    if (this == DURATION) {
      return String.format(Locale.ROOT, "%02d", day * 24 + clock.getHour())
          + ValueText.of(clock).substring(2);
    } else if (day == 0 && (this == TIME || (!from1904 && millis > 0))) {
      return ValueText.of(clock);
    }
    String date = from1904 ? DAY_0_OF_1904.plusDays(day).toString() : date(day);
    return this == DATE && clock.equals(LocalTime.MIDNIGHT)
        ? date
        : date + " " + ValueText.of(clock);
  }

  private static String date(long day) {
    if (day == 0 || day == FALSE_DAY) {
      return day == 0 ? "1900-01-00" : "1900-02-29";
    }
    return DAY_0.plusDays(day < FALSE_DAY ? day + 1 : day).toString();
  }

  /** A whole number that was written out in full, such as a long id, keeps every digit. */
  private static String number(String stored) {
    BigDecimal exact = new BigDecimal(stored);
    if (exact.scale() == 0) {
      return exact.toString();
    }
    double value = exact.doubleValue();
    BigDecimal typed = exact.round(TYPED).stripTrailingZeros();
    return Math.abs((long) typed.scale()) <= MOST_PLACES && typed.doubleValue() == value
        ? typed.toPlainString()
        : ValueText.of(value);
  }
}
