package dev.sluice.load.internal.duplicates;

import java.util.Arrays;

/**
 * Tells which rows can still be among the first N, so that a load with millions of conflicts writes
 * few more records than it will keep. If N does not fit the memory, every row can. Thread-safe.
 */
final class FirstIds {
  private final long wanted;
  private final long[] ids;
  private int count;
  private volatile long limit;

  FirstIds(long wanted, long memory) {
    this.wanted = wanted;
    this.ids =
        new long[wanted <= Math.min(memory / (2 * Long.BYTES), 1 << 28) ? 2 * (int) wanted : 0];
    this.limit = wanted == 0 ? -1 : Long.MAX_VALUE;
  }

  /** An id may be offered more than once. */
  boolean offer(long id) {
    if (id > limit) {
      return false;
    }
    if (ids.length > 0) {
      keep(id);
    }
    return true;
  }

  private synchronized void keep(long id) {
    ids[count++] = id;
    if (count < ids.length) {
      return;
    }
    Arrays.sort(ids);
    count = 1;
    for (int i = 1; i < ids.length && count < wanted; i++) {
      if (ids[i] != ids[count - 1]) {
        ids[count++] = ids[i];
      }
    }
    if (count == wanted) {
      limit = Math.min(limit, ids[count - 1]);
    }
  }
}
