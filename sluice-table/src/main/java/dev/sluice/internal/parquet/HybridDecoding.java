package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.util.Arrays;

/** Reads what {@link HybridEncoding} describes, at any width up to 32 bits. */
final class HybridDecoding {
  private HybridDecoding() {}

  /** Decodes this many values from a range of a padded array. */
  static void read(byte[] data, int from, int to, int width, int[] values, int count)
      throws IOException {
    long mask = (1L << width) - 1;
    int at = from;
    for (int done = 0; done < count; ) {
      int header = 0;
      for (int shift = 0; shift == 0 || data[at - 1] < 0; shift += 7) {
        header |= (data[at++] & 0x7F) << shift;
      }
      int length = header >>> 1;
      long bits;
      if ((header & 1) == 0) {
        int end = done + Math.min(length, count - done);
        Arrays.fill(values, done, end, (int) (Bytes.readLong(data, at) & mask));
        bits = width;
        done = end;
      } else {
        int packed = (int) Math.min(8L * length, count - done);
        for (int i = 0; i < packed; i++) {
          long bit = (long) i * width;
          values[done + i] =
              (int) (Bytes.readLong(data, at + (int) (bit >>> 3)) >>> (bit & 7) & mask);
        }
        bits = (long) packed * width;
        done += packed;
      }
      at += (int) ((bits + 7) >>> 3);
      if (at > to) {
        throw new IOException("a page ends before its values do");
      }
    }
  }
}
