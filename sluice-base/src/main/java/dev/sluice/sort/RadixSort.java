package dev.sluice.sort;

import java.util.Arrays;

/**
 * Sorts references to entries by key: an in-place, most-significant-digit radix sort over {@link
 * Keys#prefix} words, which reads a key again only when its prefix ties.
 *
 * <p>It recurses into every bucket but the largest, so the depth is at most log2 of the count.
 */
final class RadixSort {
  private static final int BUCKETS = 256;
  private static final int INSERTION_LIMIT = 40;

  /** Finds the keys behind references. */
  interface KeySource {
    long prefix(int reference, int depth);

    int compare(int left, int right);
  }

  private final KeySource keys;
  private final long[] prefixes;
  private final int[] references;

  private RadixSort(KeySource keys, long[] prefixes, int[] references) {
    this.keys = keys;
    this.prefixes = prefixes;
    this.references = references;
  }

  /** Sorts by key. The prefixes are those at depth 0 on entry, and meaningless afterwards. */
  static void sort(KeySource keys, long[] prefixes, int[] references, int count) {
    new RadixSort(keys, prefixes, references).sort(0, count, 0);
  }

  private void sort(int start, int end, int startDepth) {
    int from = start;
    int to = end;
    int depth = startDepth;
    while (to - from > INSERTION_LIMIT) {
      long differing = differingBits(from, to);
      if (differing == 0) {
        if (!Keys.continues(prefixes[from])) {
          return;
        }
        depth += Keys.PREFIX_BYTES;
        reload(from, to, depth);
        continue;
      }
      int[] bounds = distribute(from, to, Math.max(0, 56 - Long.numberOfLeadingZeros(differing)));
      from = to;
      for (int bucket = 0; bucket < BUCKETS; bucket++) {
        int low = bounds[bucket];
        int high = bounds[bucket + 1];
        if (high - low > to - from) {
          sort(from, to, depth);
          from = low;
          to = high;
        } else if (high - low > 1) {
          sort(low, high, depth);
        }
      }
    }
    insertionSort(from, to);
  }

  private long differingBits(int from, int to) {
    long differing = 0;
    for (int i = from; i < to; i++) {
      differing |= prefixes[i] ^ prefixes[from];
    }
    return differing;
  }

  private void reload(int from, int to, int depth) {
    for (int i = from; i < to; i++) {
      prefixes[i] = keys.prefix(references[i], depth);
    }
  }

  /** Groups the range by one digit, and returns where each bucket starts. */
  private int[] distribute(int from, int to, int shift) {
    int[] bounds = new int[BUCKETS + 1];
    for (int i = from; i < to; i++) {
      bounds[digit(prefixes[i], shift) + 1]++;
    }
    bounds[0] = from;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      bounds[bucket + 1] += bounds[bucket];
    }
    int[] next = Arrays.copyOf(bounds, BUCKETS);
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      for (int i = next[bucket]; i < bounds[bucket + 1]; i++) {
        long prefix = prefixes[i];
        int reference = references[i];
        for (int home = digit(prefix, shift); home != bucket; home = digit(prefix, shift)) {
          int place = next[home]++;
          long displacedPrefix = prefixes[place];
          int displaced = references[place];
          prefixes[place] = prefix;
          references[place] = reference;
          prefix = displacedPrefix;
          reference = displaced;
        }
        prefixes[i] = prefix;
        references[i] = reference;
      }
    }
    return bounds;
  }

  private static int digit(long prefix, int shift) {
    return (int) (prefix >>> shift) & (BUCKETS - 1);
  }

  private void insertionSort(int from, int to) {
    for (int i = from + 1; i < to; i++) {
      long prefix = prefixes[i];
      int reference = references[i];
      int hole = i;
      for (; hole > from && isAfter(hole - 1, prefix, reference); hole--) {
        prefixes[hole] = prefixes[hole - 1];
        references[hole] = references[hole - 1];
      }
      prefixes[hole] = prefix;
      references[hole] = reference;
    }
  }

  private boolean isAfter(int place, long prefix, int reference) {
    if (prefixes[place] != prefix) {
      return prefixes[place] + Long.MIN_VALUE > prefix + Long.MIN_VALUE;
    }
    return Keys.continues(prefix) && keys.compare(references[place], reference) > 0;
  }
}
