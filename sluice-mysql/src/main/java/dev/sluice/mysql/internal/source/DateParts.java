package dev.sluice.mysql.internal.source;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Locale;

/** A date and a time of day as MySQL holds them, which need not be on any calendar. */
record DateParts(int year, int month, int day, int hour, int minute, int second, int micros) {
  static final DateParts ZERO = new DateParts(0, 0, 0, 0, 0, 0, 0);

  private static final int DATE_LENGTH = 10;
  private static final int SECONDS_LENGTH = 19;

  /** From the low end: five bits of the day, four of the month, and the year. */
  static DateParts ofDate(int bits) {
    return new DateParts(bits >> 9, (bits >> 5) & 15, bits & 31, 0, 0, 0, 0);
  }

  /**
   * From the low end: 24 bits of microseconds, then seconds, minutes, hours, day, and year with
   * month.
   */
  static DateParts ofPacked(long packed) {
    long rest = packed >> 24;
    int months = (int) (rest >> 22);
    return new DateParts(
        months / 13,
        months % 13,
        (int) ((rest >> 17) & 31),
        (int) ((rest >> 12) & 31),
        (int) ((rest >> 6) & 63),
        (int) (rest & 63),
        (int) (packed & 0xFFFFFF));
  }

  /** In UTC. The first moment of 1970 stands for the zero date. */
  static DateParts ofTimestamp(long epochMicros) {
    LocalDateTime time = LocalDateTime.ofEpochSecond(epochMicros / 1_000_000, 0, ZoneOffset.UTC);
    return epochMicros == 0
        ? ZERO
        : new DateParts(
            time.getYear(),
            time.getMonthValue(),
            time.getDayOfMonth(),
            time.getHour(),
            time.getMinute(),
            time.getSecond(),
            (int) (epochMicros % 1_000_000));
  }

  /** Reads what {@link #date} or {@link #text} gives. */
  static DateParts parse(String text) {
    int[] parts =
        Arrays.stream((text + "0000-00-00 00:00:00.000000".substring(text.length())).split("\\D"))
            .mapToInt(Integer::parseInt)
            .toArray();
    return new DateParts(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]);
  }

  /** A packed TIME as MySQL prints it, with so many digits after the seconds. */
  static String timeText(long packed, int digits) {
    long size = Math.abs(packed);
    String text =
        String.format(
            Locale.ROOT,
            "%s%02d:%02d:%02d.%06d",
            packed < 0 ? "-" : "",
            size >> 36,
            (size >> 30) & 63,
            (size >> 24) & 63,
            size & 0xFFFFFF);
    return text.substring(0, text.length() - (digits == 0 ? 7 : 6 - digits));
  }

  boolean isOnCalendar() {
    return month >= 1
        && month <= 12
        && day >= 1
        && day <= Month.of(month).length(Year.isLeap(year));
  }

  /** Only if it is on the calendar. */
  long epochDay() {
    return LocalDate.of(year, month, day).toEpochDay();
  }

  long epochMicros() {
    return (((epochDay() * 24 + hour) * 60 + minute) * 60 + second) * 1_000_000 + micros;
  }

  String date() {
    return text(0).substring(0, DATE_LENGTH);
  }

  /** As MySQL prints it, with so many digits after the seconds. */
  String text(int digits) {
    return String.format(
            Locale.ROOT,
            "%04d-%02d-%02d %02d:%02d:%02d.%06d",
            year,
            month,
            day,
            hour,
            minute,
            second,
            micros)
        .substring(0, SECONDS_LENGTH + (digits == 0 ? 0 : digits + 1));
  }
}
