package dev.sluice.verify.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.verify.Verification;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** One side's count and checksum, for each of many buckets of keys. It takes 1 MiB. */
final class Checksums {
  private static final int BITS = 16;

  /** A bucket's count and its sum lie side by side, so that a row misses the cache once. */
  private final long[] counts = new long[2 << BITS];

  static int bucket(Buffer key) {
    return (int) (hash(key) >>> (Long.SIZE - BITS));
  }

  private static long hash(Buffer bytes) {
    // Mixing again keeps small changes in two rows from cancelling in the sum.
    return Bytes.mix(Bytes.hash(bytes.array(), 0, bytes.size()), bytes.size());
  }

  void add(int bucket, Buffer row) {
    counts[2 * bucket]++;
    counts[2 * bucket + 1] += hash(row);
  }

  synchronized void addAll(Checksums other) {
    Arrays.setAll(counts, at -> counts[at] + other.counts[at]);
  }

  BitSet differingFrom(Checksums other) {
    BitSet differing = new BitSet();
    IntStream.range(0, counts.length)
        .filter(at -> counts[at] != other.counts[at])
        .forEach(at -> differing.set(at / 2));
    return differing;
  }

  Verification.Total total() {
    return new Verification.Total(sum(0), sum(1));
  }

  private long sum(int half) {
    return IntStream.range(0, 1 << BITS).mapToLong(bucket -> counts[2 * bucket + half]).sum();
  }
}
