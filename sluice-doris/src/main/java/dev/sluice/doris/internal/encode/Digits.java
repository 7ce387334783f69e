package dev.sluice.doris.internal.encode;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.internal.io.Buffer;
import java.time.LocalDate;
import java.util.stream.LongStream;

/** Numbers, dates and times as ASCII, with no object for a value. */
final class Digits {
  private static final long FIRST_DAY = LocalDate.of(0, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long LEAP_DAY_OF_YEAR_0 = LocalDate.of(0, 2, 29).toEpochDay();
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> power * 10).limit(19).toArray();
  private static final int DAYS_IN_400_YEARS = 146_097;

  private Digits() {}

  static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  static void addLong(long value, Buffer out) {
    out.resize(NumberOutput.outputLong(value, out.ensure(20), out.size()));
  }

  /** The value has at most 18 digits. */
  static void addDecimal(long unscaled, int scale, Buffer out) {
    if (unscaled < 0) {
      out.add('-');
    }
    long magnitude = Math.abs(unscaled);
    long whole = scale < POWERS_OF_TEN.length ? magnitude / POWERS_OF_TEN[scale] : 0;
    addLong(whole, out);
    if (scale > 0) {
      out.add('.');
      addPadded(whole == 0 ? magnitude : magnitude - whole * POWERS_OF_TEN[scale], scale, out);
    }
  }

  private static void addPadded(long value, int digits, Buffer out) {
    byte[] text = out.ensure(digits);
    int start = out.size();
    long rest = value;
    for (int at = start + digits - 1; at >= start; at--) {
      text[at] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
    out.resize(start + digits);
  }

  /** Only a text column takes the years that Doris lacks. */
  static void addDate(long epochDay, boolean asText, Buffer out) {
    if (epochDay < FIRST_DAY || epochDay > LAST_DAY || epochDay == LEAP_DAY_OF_YEAR_0) {
      if (!asText) {
        throw new Unfit("is not a day that Doris has, in the years 0000 to 9999");
      }
      addAscii(LocalDate.ofEpochDay(epochDay).toString(), out);
      return;
    }
    // Years are counted from a 1 March, so that a leap day is the last day of its year.
    int days = (int) (epochDay - LEAP_DAY_OF_YEAR_0 - 1) + DAYS_IN_400_YEARS;
    int century = (4 * days + 3) / DAYS_IN_400_YEARS;
    int ofCentury = days - century * DAYS_IN_400_YEARS / 4;
    int year = (4 * ofCentury + 3) / 1461;
    int ofYear = ofCentury - year * 1461 / 4;
    int month = (5 * ofYear + 2) / 153;
    int fullYear = 100 * century + year - 400 + month / 10;
    byte[] text = out.ensure(10);
    int at = out.size();
    setPair(text, at, fullYear / 100);
    setPair(text, at + 2, fullYear % 100);
    text[at + 4] = '-';
    setPair(text, at + 5, month < 10 ? month + 3 : month - 9);
    text[at + 7] = '-';
    setPair(text, at + 8, ofYear - (153 * month + 2) / 5 + 1);
    out.resize(at + 10);
  }

  private static void setPair(byte[] text, int at, int value) {
    text[at] = (byte) ('0' + value / 10);
    text[at + 1] = (byte) ('0' + value % 10);
  }

  /** Writes a time of day that is held in units of this many digits, to the digits shown. */
  static void addTime(long units, int digits, int shown, Buffer out) {
    int seconds = (int) (units / POWERS_OF_TEN[digits]);
    byte[] text = out.ensure(8);
    int at = out.size();
    setPair(text, at, seconds / 3600);
    text[at + 2] = ':';
    setPair(text, at + 3, seconds / 60 % 60);
    text[at + 5] = ':';
    setPair(text, at + 6, seconds % 60);
    out.resize(at + 8);
    if (shown > 0) {
      out.add('.');
      addPadded(units % POWERS_OF_TEN[digits] / POWERS_OF_TEN[digits - shown], shown, out);
    }
  }

  static void addHex(byte[] data, int from, int to, Buffer out) {
    for (int at = from; at < to; at++) {
      out.add(Character.forDigit(data[at] >>> 4 & 15, 16));
      out.add(Character.forDigit(data[at] & 15, 16));
    }
  }

  static void addAscii(CharSequence text, Buffer out) {
    for (int i = 0; i < text.length(); i++) {
      out.add(text.charAt(i));
    }
  }
}
