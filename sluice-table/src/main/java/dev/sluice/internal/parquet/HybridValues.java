package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.util.Arrays;

/** Reads what {@link HybridEncoding} describes, at any width up to 32 bits, a batch at a time. */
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

  /** Fills a range of the array. Returns true only if it has found all of them to be the same. */
  boolean read(int[] values, int from, int to) throws IOException {
    boolean same = true;
    for (int at = from; at < to; ) {
      while (left == 0) {
        startRun();
      }
      int end = at + (int) Math.min(left, to - at);
      if (packed) {
        unpack(values, at, end);
      } else {
        Arrays.fill(values, at, end, repeated);
      }
      same = !packed && at == from;
      left -= end - at;
      at = end;
    }
    return same;
  }

  private void unpack(int[] values, int from, int to) throws IOException {
    long next = bit;
    advance((long) (to - from) * width);
    for (int i = from; i < to; i++, next += width) {
      values[i] = valueAt(next);
    }
  }

  private void startRun() throws IOException {
    long header = 0;
    for (int shift = 0; shift == 0 || (shift < 35 && data[(int) (bit >>> 3) - 1] < 0); shift += 7) {
      header |= (long) (data[(int) (bit >>> 3)] & 0x7F) << shift;
      advance(Byte.SIZE);
    }
    packed = (header & 1) == 1;
    left = packed ? (header >>> 1) * 8 : header >>> 1;
    if (!packed) {
      repeated = valueAt(bit);
      advance((width + 7) & ~7);
    }
  }

  private int valueAt(long start) {
    return (int) (Bytes.readLong(data, (int) (start >>> 3)) >>> (start & 7) & mask);
  }

  private void advance(long bits) throws IOException {
    bit += bits;
    if (bit > endBit) {
      throw new IOException("a page ends before its values do");
    }
  }
}
