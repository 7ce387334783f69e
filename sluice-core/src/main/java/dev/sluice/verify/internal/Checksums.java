package dev.sluice.verify.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.verify.Verification;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * For each of many buckets of keys, how the lake's count and checksum differ from the copy's. It
 * also has each side's totals.
 */
final class Checksums {
  static final int LAKE = 0;
  static final int COPY = 1;
  static final int BYTES = 1 << 20;

  private static final int BITS = 16;

  /** A bucket's count and its sum lie side by side, so that a row misses the cache once. */
  private final long[] differences = new long[2 << BITS];

  /** The same pair for each side. */
  private final long[] totals = new long[4];

  static int bucket(Buffer key) {
    return (int) (hash(key) >>> (Long.SIZE - BITS));
  }

  private static long hash(Buffer bytes) {
    // Mixing again keeps small changes in two rows from cancelling in the sum.
    return Bytes.mix(Bytes.hash(bytes.array(), 0, bytes.size()), bytes.size());
  }

  void add(int side, int bucket, Buffer row) {
    long hash = hash(row);
    int sign = side == LAKE ? 1 : -1;
    differences[2 * bucket] += sign;
    differences[2 * bucket + 1] += sign * hash;
    totals[2 * side]++;
    totals[2 * side + 1] += hash;
  }

  synchronized void addAll(Checksums other) {
    Arrays.setAll(differences, at -> differences[at] + other.differences[at]);
    Arrays.setAll(totals, at -> totals[at] + other.totals[at]);
  }

  BitSet differing() {
    BitSet differing = new BitSet();
    IntStream.range(0, differences.length)
        .filter(at -> differences[at] != 0)
        .forEach(at -> differing.set(at / 2));
    return differing;
  }

  Verification.Total total(int side) {
    return new Verification.Total(totals[2 * side], totals[2 * side + 1]);
  }
}
