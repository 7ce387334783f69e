package dev.sluice.cells;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.internal.io.Bytes;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Numbers, dates and times as ASCII, with no object for a value. A {@code put} method returns where
 * its text ends, and may overwrite any of the {@link #ROOM} bytes from where it starts.
 */
public final class Ascii {
  public static final int ROOM = 48;

  private static final long FIRST_DAY = LocalDate.of(0, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long LEAP_DAY_OF_YEAR_0 = LocalDate.of(0, 2, 29).toEpochDay();
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> power * 10).limit(19).toArray();
  private static final int DAYS_IN_400_YEARS = 146_097;

  private static final int EIGHT_DIGITS = 100_000_000;
  private static final long ZEROS = Bytes.repeat('0');
  private static final long QUOTES = Bytes.repeat('"');
  private static final long BACKSLASHES = Bytes.repeat('\\');
  private static final long SPACES = Bytes.repeat(' ');
  private static final long ONES = Bytes.repeat(1);
  private static final int[] PAIRS =
      IntStream.range(0, 100).map(pair -> ('0' + pair / 10) | ('0' + pair % 10) << 8).toArray();

  /** {@code -MM-dd} for each day from 1 March. */
  private static final long[] MONTHS_AND_DAYS =
      IntStream.range(0, 366)
          .mapToLong(day -> word(LocalDate.of(2003, 3, 1).plusDays(day).toString().substring(4)))
          .toArray();

  private static final int FIRST_OF_JANUARY = 306;

  private Ascii() {}

  public static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  public static void addLong(long value, Buffer out) {
    out.resize(putLong(value, out.ensure(ROOM), out.size()));
  }

  public static int putLong(long value, byte[] text, int at) {
    if (value < 0 || value >= EIGHT_DIGITS) {
      return NumberOutput.outputLong(value, text, at);
    }
    long digits = spread((int) value);
    int zeros = Long.numberOfTrailingZeros(digits | 1L << 56) >>> 3;
    Bytes.writeLong(text, at, (digits | ZEROS) >>> (zeros << 3));
    return at + Long.BYTES - zeros;
  }

  /**
   * Eight digits, one in each byte and the first lowest. Each step halves every group at once,
   * dividing by a multiplication.
   */
  private static long spread(int value) {
    long fours = value / 10_000 | (long) (value % 10_000) << 32;
    long hundreds = ((fours * 10_486) >>> 20) & 0x0000007F_0000007FL;
    long twos = hundreds | (fours - 100 * hundreds) << 16;
    long tens = ((twos * 103) >>> 10) & 0x000F000F_000F000FL;
    return tens | (twos - 10 * tens) << 8;
  }

  public static void addDecimal(long unscaled, int scale, Buffer out) {
    out.resize(putDecimal(unscaled, scale, out.ensure(ROOM), out.size()));
  }

  /** The value has at most 18 digits. */
  public static int putDecimal(long unscaled, int scale, byte[] text, int from) {
    text[from] = '-';
    int at = unscaled < 0 ? from + 1 : from;
    long magnitude = Math.abs(unscaled);
    if (scale == 0) {
      return putLong(magnitude, text, at);
    } else if (magnitude >= EIGHT_DIGITS || scale >= Long.BYTES) {
      return putLongDecimal(magnitude, scale, text, at);
    }
    long digits = spread((int) magnitude);
    int whole = Long.BYTES - scale;
    int zeros = Math.min(Long.numberOfTrailingZeros(digits) >>> 3, whole - 1);
    int point = at + whole - zeros;
    Bytes.writeLong(text, at, (digits | ZEROS) >>> (zeros << 3));
    Bytes.writeLong(text, point, (digits | ZEROS) >>> (whole << 3) << 8 | '.');
    return point + 1 + scale;
  }

  private static int putLongDecimal(long magnitude, int scale, byte[] text, int at) {
    long whole = scale < POWERS_OF_TEN.length ? magnitude / POWERS_OF_TEN[scale] : 0;
    int point = putLong(whole, text, at);
    text[point] = '.';
    return putPadded(
        whole == 0 ? magnitude : magnitude - whole * POWERS_OF_TEN[scale], scale, text, point + 1);
  }

  private static int putPadded(long value, int digits, byte[] text, int start) {
    long rest = value;
    for (int at = start + digits - 1; at >= start; at--) {
      text[at] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
    return start + digits;
  }

  /** Whether the day's year has four digits. */
  public static boolean isPlainDate(long epochDay) {
    return epochDay >= FIRST_DAY && epochDay <= LAST_DAY;
  }

  /** The day is a {@link #isPlainDate plain} one. */
  public static int putDate(long epochDay, byte[] text, int at) {
    // Years are counted from a 1 March, so that a leap day is the last day of its year.
    int days = (int) (epochDay - LEAP_DAY_OF_YEAR_0 - 1) + DAYS_IN_400_YEARS;
    int century = (4 * days + 3) / DAYS_IN_400_YEARS;
    int quarterDays = (4 * days + 3 - century * DAYS_IN_400_YEARS) | 3;
    int year = quarterDays / 1461;
    int ofYear = (quarterDays - year * 1461) >>> 2;
    int fullYear = 100 * century + year - 400 + (ofYear >= FIRST_OF_JANUARY ? 1 : 0);
    Bytes.writeInt(text, at, PAIRS[fullYear / 100] | PAIRS[fullYear % 100] << 16);
    Bytes.writeLong(text, at + 4, MONTHS_AND_DAYS[ofYear]);
    return at + 10;
  }

  private static long word(String text) {
    return Bytes.readTail(text.getBytes(UTF_8), 0, text.length());
  }

  private static void setPair(byte[] text, int at, int value) {
    text[at] = (byte) PAIRS[value];
    text[at + 1] = (byte) (PAIRS[value] >>> 8);
  }

  /** Writes a time of day that is held in units of this many digits, to the digits shown. */
  public static void addTime(long units, int digits, int shown, Buffer out) {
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
      out.resize(
          putPadded(
              units % POWERS_OF_TEN[digits] / POWERS_OF_TEN[digits - shown],
              shown,
              out.ensure(shown),
              out.size()));
    }
  }

  public static void addHex(byte[] data, int from, int to, Buffer out) {
    for (int at = from; at < to; at++) {
      out.add(Character.forDigit(data[at] >>> 4 & 15, 16));
      out.add(Character.forDigit(data[at] & 15, 16));
    }
  }

  public static void add(CharSequence text, Buffer out) {
    for (int i = 0; i < text.length(); i++) {
      out.add(text.charAt(i));
    }
  }

  /**
   * Sets the top bit of the word's first double quote, backslash or control character, and of none
   * before it.
   */
  public static long specials(long word) {
    return ((word - SPACES) | ((word ^ QUOTES) - ONES) | ((word ^ BACKSLASHES) - ONES))
        & ~word
        & Bytes.HIGH_BITS;
  }

  /** The first of {@link #specials} in a padded array, or the end. */
  public static int firstSpecial(byte[] text, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      long marks = specials(Bytes.readLong(text, at));
      if (marks != 0) {
        return Math.min(to, at + (Long.numberOfTrailingZeros(marks) >>> 3));
      }
    }
    return to;
  }

  /**
   * Copies from a padded array, and may overwrite seven bytes more. Returns where the text ends, or
   * -1 if it has one of {@link #specials} or is not ASCII.
   */
  public static int copyPlain(byte[] data, int from, int length, byte[] text, int at) {
    for (int done = 0; done < length; done += Long.BYTES) {
      long word = Bytes.readLong(data, from + done);
      long marks = specials(word) | (word & Bytes.HIGH_BITS);
      if (Long.numberOfTrailingZeros(marks) >>> 3 < Math.min(Long.BYTES, length - done)) {
        return -1;
      }
      Bytes.writeLong(text, at + done, word);
    }
    return at + length;
  }

  /** Text that is written in every row, such as a column's name. */
  public static final class Constant {
    private static final int SHORT = 3 * Long.BYTES;

    private final byte[] bytes;
    private final int length;
    private final long first;
    private final long second;
    private final long third;

    public Constant(byte[] text) {
      this.length = text.length;
      this.bytes = Arrays.copyOf(text, Math.max(length, SHORT));
      this.first = Bytes.readLong(bytes, 0);
      this.second = Bytes.readLong(bytes, Long.BYTES);
      this.third = Bytes.readLong(bytes, 2 * Long.BYTES);
    }

    /** The most bytes that {@link #put} touches. */
    public int room() {
      return bytes.length;
    }

    /** Returns where it ends. */
    public int put(byte[] text, int at) {
      // For a few bytes, three words cost less than a call to copy them.
      if (length > SHORT) {
        System.arraycopy(bytes, 0, text, at, length);
      } else {
        Bytes.writeLong(text, at, first);
        Bytes.writeLong(text, at + Long.BYTES, second);
        Bytes.writeLong(text, at + 2 * Long.BYTES, third);
      }
      return at + length;
    }
  }
}
