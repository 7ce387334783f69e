package dev.sluice.internal.row;

/**
 * How much of a value of text or bytes counts in a key.
 *
 * @param prefix how many characters, or bytes if it is not text. Zero for all.
 * @param padding the byte that makes no difference at the end, or {@link #NO_PADDING}
 */
public record KeyForm(int prefix, int padding) {
  public static final int NO_PADDING = -1;
  public static final KeyForm WHOLE = new KeyForm(0, NO_PADDING);

  /** Where the part that counts ends. */
  public int end(byte[] data, int from, int to, boolean text) {
    int end = to;
    if (prefix > 0) {
      end = from;
      for (int count = 0; count < prefix && end < to; count++) {
        do {
          end++;
        } while (text && end < to && (data[end] & 0xC0) == 0x80);
      }
    }
    while (end > from && (data[end - 1] & 0xFF) == padding) {
      end--;
    }
    return end;
  }
}
