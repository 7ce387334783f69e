package dev.sluice.mysql.internal.source;

import java.time.LocalDateTime;
import java.util.Locale;

/** A date and a time of day as MySQL holds them, which need not be on any calendar. */
record DateParts(int year, int month, int day, int hour, int minute, int second, int micros) {
  static final DateParts ZERO = new DateParts(0, 0, 0, 0, 0, 0, 0);
  private static final int DATE_LENGTH = 10;
  private static final int SECONDS_LENGTH = 19;

  static DateParts parse(String text) {
    boolean timed = text.length() > DATE_LENGTH;
    return new DateParts(
        Integer.parseInt(text, 0, 4, 10),
        Integer.parseInt(text, 5, 7, 10),
        Integer.parseInt(text, 8, 10, 10),
        timed ? Integer.parseInt(text, 11, 13, 10) : 0,
        timed ? Integer.parseInt(text, 14, 16, 10) : 0,
        timed ? Integer.parseInt(text, 17, 19, 10) : 0,
        text.length() > SECONDS_LENGTH ? micros(text.substring(SECONDS_LENGTH + 1)) : 0);
  }

  static int micros(String fraction) {
    return Integer.parseInt(fraction + "00000", 0, 6, 10);
  }

  /** Throws {@link DateTimeException} for a day that no calendar has. */
  LocalDateTime toLocal() {
    return LocalDateTime.of(year, month, day, hour, minute, second, micros * 1000);
  }

  String date() {
    return toString().substring(0, DATE_LENGTH);
  }

  /** As MySQL prints it, with so many digits after the seconds. */
  String text(int digits) {
    return toString().substring(0, SECONDS_LENGTH + (digits == 0 ? 0 : digits + 1));
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%04d-%02d-%02d %02d:%02d:%02d.%06d",
        year,
        month,
        day,
        hour,
        minute,
        second,
        micros);
  }
}
