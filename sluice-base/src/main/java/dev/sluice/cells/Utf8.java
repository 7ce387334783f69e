package dev.sluice.cells;

import dev.sluice.internal.io.Bytes;

/** Checks that bytes are well-formed UTF-8, as Iceberg strings must be. */
public final class Utf8 {
  private Utf8() {}

  /** The array is padded. */
  public static boolean isValid(byte[] text, int from, int to) {
    int at = from;
    while (at < to) {
      if ((Bytes.readLong(text, at) & Bytes.HIGH_BITS) == 0) {
        at += Long.BYTES;
      } else if (text[at] >= 0) {
        at++;
      } else {
        int length = sequenceLength(text, at);
        if (length == 0 || at + length > to) {
          return false;
        }
        at += length;
      }
    }
    return true;
  }

  /** Zero for a bad lead, a bad tail, an overlong form, a surrogate or too large a code point. */
  private static int sequenceLength(byte[] text, int at) {
    int lead = text[at] & 0xFF;
    int length = Integer.numberOfLeadingZeros(~lead << 24);
    if (length < 2 || length > 4) {
      return 0;
    }
    int codePoint = lead & (0x7F >> length);
    for (int i = 1; i < length; i++) {
      if ((text[at + i] & 0xC0) != 0x80) {
        return 0;
      }
      codePoint = codePoint << 6 | (text[at + i] & 0x3F);
    }
    int least = length == 2 ? 0x80 : 1 << (5 * length - 4);
    boolean surrogate =
        codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE;
    return codePoint < least || surrogate || codePoint > Character.MAX_CODE_POINT ? 0 : length;
  }
}
