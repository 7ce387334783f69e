package dev.sluice.internal.text;

import java.math.BigInteger;

/**
 * Rounds a decimal to a float or a double, and proves that the result gives its digits back, with
 * no big numbers. Libraries round as quickly, but do not say how far they rounded.
 *
 * <p>The decimal is computed as the sum of two doubles, with a relative error below 2^-100 (Dekker,
 * "A floating-point technique for extending the available precision", 1971). The first double is
 * the rounded value, and the second is what rounding left out. Whatever lies within {@link #MARGIN}
 * of a boundary is left undecided.
 */
final class NearestFloat {
  private static final int MOST_EXPONENT = 99;
  private static final double MARGIN = 1 + 0x1p-20;

  // Below these limits both factors are doubles, so one operation rounds rightly (Clinger, "How to
  // read
  // floating point numbers accurately", 1990), and a double gives back any 15 digits.
  private static final long EXACT_DIGITS = 1_000_000_000_000_000L;
  private static final int MOST_EXACT_POWER = 22;

  // A power of ten is the sum of its entries in these two.
  private static final double[] POWERS = new double[MOST_EXPONENT + 1];
  private static final double[] POWER_RESTS = new double[MOST_EXPONENT + 1];

  static {
    BigInteger power = BigInteger.ONE;
    for (int exponent = 0; exponent <= MOST_EXPONENT; exponent++) {
      POWERS[exponent] = power.doubleValue();
      int shift = Math.max(0, Math.getExponent(POWERS[exponent]) - 52);
      BigInteger rounded =
          BigInteger.valueOf((long) Math.scalb(POWERS[exponent], -shift)).shiftLeft(shift);
      POWER_RESTS[exponent] = power.subtract(rounded).doubleValue();
      power = power.multiply(BigInteger.TEN);
    }
  }

  private NearestFloat() {}

  /**
   * The value nearest to {@code digits} times ten to the {@code exponent}. NaN unless it is
   * certainly that, and certainly within half a unit of the last digit.
   *
   * @param digits from 0 to below 10^18
   * @param single whether the value must be a float
   */
  static double of(long digits, int exponent, boolean single) {
    if (Math.abs(exponent) > MOST_EXPONENT) {
      return Double.NaN;
    }
    double power = POWERS[Math.abs(exponent)];
    double powerRest = POWER_RESTS[Math.abs(exponent)];
    if (!single && digits < EXACT_DIGITS && Math.abs(exponent) <= MOST_EXACT_POWER) {
      return exponent < 0 ? digits / power : digits * power;
    }
    double head = (double) digits;
    double tail = (double) (digits - (long) head);
    double rough;
    double correction;
    double unit;
    if (exponent < 0) {
      unit = 1 / power;
      rough = head / power;
      correction = (Math.fma(-rough, power, head) + tail - rough * powerRest) * unit;
    } else {
      unit = power;
      rough = head * power;
      correction = Math.fma(head, power, -rough) + tail * power + head * powerRest;
    }
    double value = round(rough + correction, single);
    double error = ((rough - value) + correction) * MARGIN;
    return round(value + error, single) == value && Math.abs(error) < unit / 2 ? value : Double.NaN;
  }

  private static double round(double value, boolean single) {
    return single ? (float) value : value;
  }
}
