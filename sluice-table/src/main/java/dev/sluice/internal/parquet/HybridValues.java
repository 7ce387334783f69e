package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Bytes;
import java.io.IOException;

/**
 * Reads what {@link HybridEncoding} describes a value at a time, so a page needs no array of them.
 */
final class HybridValues {
  private byte[] data = new byte[0];
  private long bit;
  private long endBit;
  private int width;
  private long mask;
  private long left;
  private boolean packed;
  private int repeated;

  /** The array is padded. */
  void start(byte[] page, int from, int to, int bits) throws IOException {
    if (bits < 0 || bits > Integer.SIZE || to < from) {
      throw new IOException("a page has levels or ids that make no sense");
    }
    data = page;
    bit = 8L * from;
    endBit = 8L * to;
    width = bits;
    mask = (1L << bits) - 1;
    left = 0;
  }

  int next() throws IOException {
    while (left == 0) {
      startRun();
    }
    left--;
    return packed ? read(width) : repeated;
  }

  /** Passes over values that are known to equal the last, up to a count. Returns how many. */
  int skipRepeats(int most) {
    int count = packed ? 0 : (int) Math.min(left, most);
    left -= count;
    return count;
  }

  private void startRun() throws IOException {
    long header = 0;
    for (int shift = 0; shift == 0 || (shift < 35 && data[(int) (bit >>> 3) - 1] < 0); shift += 7) {
      header |= (long) (data[(int) (bit >>> 3)] & 0x7F) << shift;
      advance(Byte.SIZE);
    }
    packed = (header & 1) == 1;
    left = packed ? (header >>> 1) * 8 : header >>> 1;
    repeated = packed ? 0 : read((width + 7) & ~7);
  }

  private int read(int bits) throws IOException {
    int value = (int) (Bytes.readLong(data, (int) (bit >>> 3)) >>> (bit & 7) & mask);
    advance(bits);
    return value;
  }

  private void advance(int bits) throws IOException {
    bit += bits;
    if (bit > endBit) {
      throw new IOException("a page ends before its values do");
    }
  }
}
