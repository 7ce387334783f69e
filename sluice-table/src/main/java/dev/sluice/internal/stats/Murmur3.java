package dev.sluice.internal.stats;

import dev.sluice.internal.io.Bytes;

/** The first half of MurmurHash3 x64-128 under the default seed of Apache DataSketches. */
final class Murmur3 {
  private static final long SEED = 9001;
  private static final long C1 = 0x87c37b91114253d5L;
  private static final long C2 = 0x4cf5ad432745937fL;

  private Murmur3() {}

  /** Hashes up to eight bytes, given as a little-endian word with zeros above them. */
  static long ofWord(long word, int length) {
    return finish(SEED ^ first(word), SEED, length);
  }

  static long of(byte[] data, int from, int length) {
    long h1 = SEED;
    long h2 = SEED;
    int at = from;
    int end = from + length;
    for (; at + 16 <= end; at += 16) {
      h1 = (Long.rotateLeft(h1 ^ first(Bytes.readLong(data, at)), 27) + h2) * 5 + 0x52dce729;
      h2 = (Long.rotateLeft(h2 ^ second(Bytes.readLong(data, at + 8)), 31) + h1) * 5 + 0x38495ab5;
    }
    if (at + 8 <= end) {
      h1 ^= first(Bytes.readLong(data, at));
      h2 ^= second(Bytes.readTail(data, at + 8, end - at - 8));
    } else {
      h1 ^= first(Bytes.readTail(data, at, end - at));
    }
    return finish(h1, h2, length);
  }

  private static long first(long word) {
    return Long.rotateLeft(word * C1, 31) * C2;
  }

  private static long second(long word) {
    return Long.rotateLeft(word * C2, 33) * C1;
  }

  private static long finish(long h1, long h2, int length) {
    long sum = (h1 ^ length) + (h2 ^ length);
    return avalanche(sum) + avalanche((h2 ^ length) + sum);
  }

  private static long avalanche(long value) {
    long mixed = (value ^ (value >>> 33)) * 0xff51afd7ed558ccdL;
    mixed = (mixed ^ (mixed >>> 33)) * 0xc4ceb9fe1a85ec53L;
    return mixed ^ (mixed >>> 33);
  }
}
