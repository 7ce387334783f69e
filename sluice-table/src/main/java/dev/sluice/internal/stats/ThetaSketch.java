package dev.sluice.internal.stats;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The k smallest hashes of a set, stored as a compact theta sketch of Apache DataSketches (serial
 * version 3). Thread-safe. The result depends on the set alone, never on the order of updates.
 *
 * <p>That library is not used because its releases each refuse to start on some supported JDK. The
 * tests check this class against it.
 */
final class ThetaSketch {
  /** The most that is held for each of the k hashes. */
  static final int BYTES_PER_HASH = 4 * Long.BYTES;

  private static final byte SERIAL_VERSION = 3;
  private static final byte COMPACT_FAMILY = 3;
  private static final short SEED_HASH = (short) 0x93CC;
  private static final int EMPTY = 4;
  private static final int READ_ONLY_COMPACT_ORDERED = 2 | 8 | 16;

  private final int k;

  /** Only hashes below this are kept. */
  private volatile long theta = Long.MAX_VALUE;

  /** Open addressing, with 0 for a free slot. At most half full. */
  private long[] slots = new long[8];

  private int count;

  /** The number of hashes kept, a power of two. */
  ThetaSketch(int k) {
    this.k = k;
  }

  void add(long murmur) {
    long hash = murmur >>> 1;
    if (hash < theta) {
      insert(hash);
    }
  }

  private synchronized void insert(long hash) {
    if (hash == 0 || hash >= theta) {
      return;
    }
    int slot = (int) hash & (slots.length - 1);
    for (; slots[slot] != 0; slot = (slot + 1) & (slots.length - 1)) {
      if (slots[slot] == hash) {
        return;
      }
    }
    slots[slot] = hash;
    if (++count > slots.length / 2) {
      long[] kept = smallest();
      slots = new long[Math.min(2 * slots.length, 4 * k)];
      count = 0;
      for (long each : kept) {
        insert(each);
      }
    }
  }

  /** Lowers theta until at most k hashes are below it, and returns them in order. */
  private long[] smallest() {
    long[] sorted = new long[count];
    int found = 0;
    for (long hash : slots) {
      if (hash != 0 && hash < theta) {
        sorted[found++] = hash;
      }
    }
    Arrays.sort(sorted, 0, found);
    if (found > k) {
      theta = sorted[k];
    }
    return Arrays.copyOf(sorted, Math.min(found, k));
  }

  synchronized long estimate() {
    int kept = smallest().length;
    return (long) (kept / ((double) theta / Long.MAX_VALUE));
  }

  synchronized byte[] toBytes() {
    long[] hashes = smallest();
    boolean exact = theta == Long.MAX_VALUE;
    boolean empty = exact && hashes.length == 0;
    int preambleWords = exact ? (empty ? 1 : 2) : 3;
    ByteBuffer out =
        ByteBuffer.allocate((preambleWords + hashes.length) * Long.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    out.put((byte) preambleWords).put(SERIAL_VERSION).put(COMPACT_FAMILY).putShort((short) 0);
    out.put((byte) (READ_ONLY_COMPACT_ORDERED | (empty ? EMPTY : 0))).putShort(SEED_HASH);
    if (!empty) {
      out.putInt(hashes.length).putFloat(1);
    }
    if (!exact) {
      out.putLong(theta);
    }
    out.asLongBuffer().put(hashes);
    return out.array();
  }

  /** Adds a stored sketch, or returns false and adds nothing if it is in another form. */
  synchronized boolean merge(ByteBuffer stored) {
    ByteBuffer in = stored.slice().order(ByteOrder.LITTLE_ENDIAN);
    if (in.limit() < Long.BYTES || in.get(1) != SERIAL_VERSION || in.get(2) != COMPACT_FAMILY) {
      return false;
    }
    if ((in.get(5) & EMPTY) != 0) {
      return true;
    }
    int preambleWords = in.get(0) & 0x3F;
    if (in.getShort(6) != SEED_HASH
        || preambleWords < 1
        || preambleWords > 3
        || in.limit() < 2 * Long.BYTES) {
      return false;
    }
    int hashes = preambleWords == 1 ? 1 : in.getInt(8);
    if (hashes < 0 || in.limit() / Long.BYTES - preambleWords < hashes) {
      return false;
    }
    if (preambleWords == 3) {
      theta = Math.min(theta, in.getLong(16));
    }
    for (int i = 0; i < hashes; i++) {
      insert(in.getLong((preambleWords + i) * Long.BYTES));
    }
    return true;
  }
}
