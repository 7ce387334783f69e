package dev.sluice.internal.formats.definition;

import org.jspecify.annotations.Nullable;

/**
 * How a value is written in SQL. Its bytes are those that it stands for, with no quotes or escapes.
 */
public enum Literal {
  NULL,
  DEFAULT,
  NUMBER,
  /** TRUE or FALSE where those are no numbers, as 1 or 0. */
  BOOLEAN,
  /** In the character set of the connection. */
  STRING,
  /** A string that says that it is UTF-8. */
  UNICODE,
  /** A string that says that it is bytes. */
  BYTES,
  /** Hexadecimal or binary digits: bytes, or a number where one is wanted. */
  DIGITS,
  /** Anything that only a server could compute. */
  EXPRESSION;

  /** The bytes of digits in base 2 or 16. Null if they are none. */
  public static byte @Nullable [] ofDigits(byte[] digits, int from, int to, int base) {
    int bits = base == 2 ? 1 : 4;
    byte[] bytes = new byte[(int) (((long) (to - from) * bits + 7) / 8)];
    long place = 0;
    for (int at = to - 1; at >= from; at--, place += bits) {
      int digit = digits[at] < 0 ? -1 : Character.digit(digits[at], base);
      if (digit < 0) {
        return null;
      }
      bytes[bytes.length - 1 - (int) (place >> 3)] |= (byte) (digit << (place & 7));
    }
    return bytes;
  }
}
