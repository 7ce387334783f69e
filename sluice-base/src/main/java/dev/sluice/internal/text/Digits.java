package dev.sluice.internal.text;

import dev.sluice.internal.io.Bytes;
import java.util.stream.LongStream;

/** Runs of ASCII digits in padded arrays. */
final class Digits {
  /** The most digits that always fit a long. */
  static final int MOST = 18;

  private static final long ZEROS = Bytes.repeat('0');
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> power * 10).limit(MOST + 1).toArray();

  private Digits() {}

  static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  /** The value of 1 to 18 digits. Negative for any other text. */
  static long parse(byte[] text, int from, int to) {
    int count = to - from;
    if (count > 0 && count <= Long.BYTES) {
      return word(Bytes.readLong(text, from), count);
    }
    if (count <= 0 || count > MOST) {
      return -1;
    }
    long high = parse(text, from, to - Long.BYTES);
    long low = word(Bytes.readLong(text, to - Long.BYTES), Long.BYTES);
    return (high | low) < 0 ? -1 : high * 100_000_000L + low;
  }

  /**
   * The value of the first 1 to 8 bytes of a little-endian word. Negative unless all are digits.
   */
  static long word(long bytes, int count) {
    long digits = (bytes ^ ZEROS) << (-count << 3);
    if (nonDigits(digits) != 0) {
      return -1;
    }
    long pairs = (digits * 10 + (digits >>> 8)) & 0x00FF00FF00FF00FFL;
    long fours = (pairs * 100 + (pairs >>> 16)) & 0x0000FFFF0000FFFFL;
    return (fours * 10_000 + (fours >>> 32)) & 0xFFFFFFFFL;
  }

  /** Where the digits that start here end. */
  static int end(byte[] text, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      long others = nonDigits(Bytes.readLong(text, at) ^ ZEROS);
      if (others != 0) {
        return Math.min(to, at + (Long.numberOfTrailingZeros(others) >>> 3));
      }
    }
    return Math.max(from, to);
  }

  /** Marks the bytes above 9. The lowest mark is exact, and there is none if no byte is. */
  private static long nonDigits(long values) {
    return (values + Bytes.repeat(0x76) | values) & Bytes.HIGH_BITS;
  }
}
