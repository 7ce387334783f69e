package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;

/** Parquet's mix of run lengths and bit packing, for definition levels and dictionary ids. */
final class HybridEncoding {
  private static final int GROUP = 8;

  /** Shorter repeats are packed with their neighbours, and left to the compressor. */
  private static final int SHORTEST_RUN = 3 * GROUP;

  /** Keeps the header of a packed stretch to one byte. */
  private static final int LONGEST_PACKED = 63 * GROUP;

  private HybridEncoding() {}

  /** Encodes values of 1 to 16 bits. */
  static void add(Buffer out, int[] values, int from, int to, int width) {
    int at = from;
    while (at < to) {
      if (startsRun(values, at, to)) {
        int end = at + SHORTEST_RUN;
        while (end < to && values[end] == values[at]) {
          end++;
        }
        addRun(out, values[at], end - at, width);
        at = end;
      } else {
        int end = at + GROUP;
        while (end < to && end - at < LONGEST_PACKED && !startsRun(values, end, to)) {
          end += GROUP;
        }
        addPacked(out, values, at, Math.min(end, to), width);
        at = end;
      }
    }
  }

  private static boolean startsRun(int[] values, int at, int to) {
    if (at + SHORTEST_RUN > to) {
      return false;
    }
    int first = values[at];
    int differences = 0;
    for (int i = 1; i < GROUP; i++) {
      differences |= values[at + i] ^ first;
    }
    for (int i = GROUP; differences == 0 && i < SHORTEST_RUN; i++) {
      differences = values[at + i] ^ first;
    }
    return differences == 0;
  }

  static void addRun(Buffer out, int value, int count, int width) {
    int header = count << 1;
    for (; header > 0x7F; header >>>= 7) {
      out.add(header | 0x80);
    }
    out.add(header);
    for (int bits = 0; bits < width; bits += Byte.SIZE) {
      out.add(value >>> bits);
    }
  }

  private static void addPacked(Buffer out, int[] values, int from, int to, int width) {
    int groups = (to - from + GROUP - 1) / GROUP;
    out.add(groups << 1 | 1);
    byte[] bytes = out.ensure(groups * width);
    int position = out.size();
    int at = from;
    for (; at + GROUP <= to; at += GROUP, position += width) {
      packGroup(values, at, width, bytes, position);
    }
    if (at < to) {
      int[] last = new int[GROUP];
      System.arraycopy(values, at, last, 0, to - at);
      packGroup(last, 0, width, bytes, position);
    }
    out.resize(out.size() + groups * width);
  }

  /** Writes eight values as two words, of which the first {@code width} bytes count. */
  private static void packGroup(int[] values, int at, int width, byte[] bytes, int position) {
    long low = four(values, at, width);
    long high = four(values, at + 4, width);
    int half = 4 * width;
    // In two steps, because a shift by 64 is a shift by nothing.
    Bytes.writeLong(bytes, position, low | high << (half - 1) << 1);
    Bytes.writeLong(bytes, position + Long.BYTES, high >>> (Long.SIZE - half));
  }

  private static long four(int[] values, int at, int width) {
    return values[at]
        | (long) values[at + 1] << width
        | (long) values[at + 2] << (2 * width)
        | (long) values[at + 3] << (3 * width);
  }
}
