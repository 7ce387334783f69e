package dev.sluice.internal.text;

import dev.sluice.internal.io.Bytes;

/** The parts of ISO 8601 dates and times, read from padded arrays. */
final class IsoTime {
  /** Returned for text that is not valid. No part can have this value. */
  static final long INVALID = Long.MIN_VALUE;

  static final int DATE_LENGTH = 10;
  static final long NANOS_PER_SECOND = 1_000_000_000L;

  private static final int[] DAYS_BEFORE_MONTH = {
    0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365
  };
  private static final int DAYS_FROM_YEAR_1_TO_1970 = 719_162;

  private IsoTime() {}

  /** Days since 1970 of the ten bytes {@code YYYY-MM-DD}, from year 1. */
  static long days(byte[] text, int from) {
    long head = Bytes.readLong(text, from);
    long tail = Bytes.readLong(text, from + 2) & 0xFFFF000000000000L;
    int digits =
        (int) Digits.word((head & 0xFFFFFFFFL) | ((head >>> 8) & 0xFFFF00000000L) | tail, 8);
    int year = digits / 10_000;
    int month = digits / 100 % 100;
    int day = digits % 100;
    if (text[from + 4] != '-' || text[from + 7] != '-' || year < 1 || month < 1 || month > 12) {
      return INVALID;
    }
    // Leap days up to the start of a month are counted without a branch, which would be
    // unpredictable.
    int start = DAYS_BEFORE_MONTH[month - 1] + leapDays(year - ((month - 3) >>> 31));
    int end = DAYS_BEFORE_MONTH[month] + leapDays(year - ((month - 2) >>> 31));
    if (day < 1 || day > end - start) {
      return INVALID;
    }
    return (year - 1) * 365L + start + day - 1 - DAYS_FROM_YEAR_1_TO_1970;
  }

  private static int leapDays(int throughYear) {
    int centuries = throughYear / 100;
    return (throughYear >> 2) - centuries + (centuries >> 2);
  }

  /** Nanoseconds since midnight of {@code HH:MM}, {@code HH:MM:SS} or that with a fraction. */
  static long nanosOfDay(byte[] text, int from, int to) {
    int length = to - from;
    if ((length != 5 && length < 8)
        || text[from + 2] != ':'
        || (length > 5 && text[from + 5] != ':')) {
      return INVALID;
    }
    long hour = Digits.parse(text, from, from + 2);
    long minute = Digits.parse(text, from + 3, from + 5);
    long second = length == 5 ? 0 : Digits.parse(text, from + 6, from + 8);
    long nanos = length <= 8 ? 0 : fraction(text, from + 8, to);
    if ((hour | minute | second | nanos) < 0 || hour > 23 || minute > 59 || second > 59) {
      return INVALID;
    }
    return (hour * 3600 + minute * 60 + second) * NANOS_PER_SECOND + nanos;
  }

  private static long fraction(byte[] text, int point, int to) {
    int count = to - point - 1;
    if (text[point] != '.' || count > 9) {
      return -1;
    }
    return Digits.parse(text, point + 1, to) * Digits.powerOfTen(9 - count);
  }

  /** Where a time of day that starts here ends, and any offset begins. */
  static int endOfTime(byte[] text, int from, int to) {
    int at = from;
    while (at < to && text[at] >= '.' && text[at] <= ':') {
      at++;
    }
    return at;
  }

  /**
   * Seconds east of UTC of {@code Z}, {@code UTC}, {@code +HH}, {@code +HHMM} or {@code +HH:MM}.
   */
  static long offsetSeconds(byte[] text, int start, int to) {
    int from = text[start] == ' ' ? start + 1 : start;
    int length = to - from;
    if ((length == 1 && (text[from] | 0x20) == 'z')
        || (length == 3 && text[from] == 'U' && text[from + 1] == 'T' && text[from + 2] == 'C')) {
      return 0;
    }
    boolean shaped = length == 3 || length == 5 || (length == 6 && text[from + 3] == ':');
    if (!shaped || (text[from] != '+' && text[from] != '-')) {
      return INVALID;
    }
    long hours = Digits.parse(text, from + 1, from + 3);
    long minutes = length == 3 ? 0 : Digits.parse(text, to - 2, to);
    if ((hours | minutes) < 0 || hours > 18 || minutes > 59) {
      return INVALID;
    }
    return (text[from] == '-' ? -60 : 60) * (hours * 60 + minutes);
  }
}
