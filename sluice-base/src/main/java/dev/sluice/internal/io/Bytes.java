package dev.sluice.internal.io;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Unaligned words in byte arrays. "Big" is big-endian, which sorts as bytes do. */
public final class Bytes {
  /** Hot loops load whole words, so their arrays extend this far past the last byte in use. */
  public static final int PADDING = 16;

  /** The top bit of each byte of a word. */
  public static final long HIGH_BITS = 0x8080808080808080L;

  private static final VarHandle LONG_LITTLE =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG_BIG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle INT_LITTLE =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private Bytes() {}

  public static long readLong(byte[] data, int at) {
    return (long) LONG_LITTLE.get(data, at);
  }

  public static void writeLong(byte[] data, int at, long value) {
    LONG_LITTLE.set(data, at, value);
  }

  public static long readLongBig(byte[] data, int at) {
    return (long) LONG_BIG.get(data, at);
  }

  public static void writeLongBig(byte[] data, int at, long value) {
    LONG_BIG.set(data, at, value);
  }

  public static int readInt(byte[] data, int at) {
    return (int) INT_LITTLE.get(data, at);
  }

  public static void writeInt(byte[] data, int at, int value) {
    INT_LITTLE.set(data, at, value);
  }

  /** Reads 0 to 7 bytes as a little-endian number. The array needs no padding. */
  public static long readTail(byte[] data, int at, int count) {
    if (at <= data.length - Long.BYTES) {
      return readLong(data, at) & ~(-1L << (count << 3));
    }
    long word = 0;
    for (int i = count - 1; i >= 0; i--) {
      word = word << 8 | (data[at + i] & 0xFF);
    }
    return word;
  }

  /** Copies between padded arrays, and may overwrite up to {@link #PADDING} bytes at the target. */
  public static void copyPadded(byte[] source, int from, byte[] target, int to, int length) {
    if (length <= PADDING) {
      writeLong(target, to, readLong(source, from));
      writeLong(target, to + Long.BYTES, readLong(source, from + Long.BYTES));
    } else {
      System.arraycopy(source, from, target, to, length);
    }
  }

  /** A word that holds the byte eight times. */
  public static long repeat(int value) {
    return 0x0101010101010101L * (value & 0xFF);
  }

  /** Sets the top bit of exactly those bytes in which the two words are equal. */
  public static long matches(long word, long pattern) {
    long difference = word ^ pattern;
    return ~(((difference & ~HIGH_BITS) + ~HIGH_BITS) | difference) & HIGH_BITS;
  }

  /** A fast 64-bit hash for hash tables and checksums. It is never stored in a table. */
  public static long hash(byte[] data, int from, int length) {
    long hash = 0x9E3779B97F4A7C15L * (length + 1);
    int at = from;
    int end = from + length;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      hash = mix(hash, readLong(data, at));
    }
    return mix(hash, readTail(data, at, end - at));
  }

  /** Folds a word into a hash. For a given hash, different words give different results. */
  public static long mix(long hash, long word) {
    long product = (hash ^ word) * 0xC2B2AE3D27D4EB4FL;
    return (product ^ (product >>> 32)) * 0x9E3779B185EBCA87L + 0x165667B19E3779F9L;
  }

  /** Limits a computed size to a range. */
  public static int clamp(long size, int least, int most) {
    return (int) Math.max(least, Math.min(most, size));
  }
}
