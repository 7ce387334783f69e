package dev.sluice.internal.text;

import java.math.BigInteger;

/** A whole number of up to {@value #MOST_DIGITS} digits, in two words, built from left to right. */
final class WideInteger {
  static final int MOST_DIGITS = 38;

  private long high;
  private long low;

  WideInteger() {}

  WideInteger(BigInteger value) {
    this.high = value.shiftRight(Long.SIZE).longValue();
    this.low = value.longValue();
  }

  /** The text must be all digits, and may be empty. */
  void appendDigits(byte[] text, int from, int to) {
    for (int at = from; at < to; at += Digits.MOST) {
      int end = Math.min(to, at + Digits.MOST);
      append(end - at, Digits.parse(text, at, end));
    }
  }

  void appendZeros(int count) {
    for (int left = count; left > 0; left -= Digits.MOST) {
      append(Math.min(left, Digits.MOST), 0);
    }
  }

  private void append(int count, long digits) {
    long factor = Digits.powerOfTen(count);
    // The last term corrects for the low word's having no sign.
    high = high * factor + Math.multiplyHigh(low, factor) + ((low >> 63) & factor);
    low = low * factor + digits;
    high += Long.compareUnsigned(low, digits) < 0 ? 1 : 0;
  }

  boolean exceeds(WideInteger other) {
    return high == other.high ? Long.compareUnsigned(low, other.low) > 0 : high > other.high;
  }

  void negate() {
    low = -low;
    high = low == 0 ? -high : ~high;
  }

  long high() {
    return high;
  }

  long low() {
    return low;
  }
}
