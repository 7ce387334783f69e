package dev.sluice.internal.io;

import java.util.Arrays;

/**
 * Numbers the distinct byte strings of one array in order of first appearance, without copying
 * them. Takes about {@value #BYTES_PER_ENTRY} bytes for each that it has room for.
 */
public final class BytesIndex {
  public static final int BYTES_PER_ENTRY = 32;

  private final int[] slots;
  private final long[] hashes;
  private final int[] starts;
  private final int[] lengths;
  private int mask;
  private int shift;
  private int size;

  public BytesIndex(int capacity) {
    this.slots = new int[slotsFor(capacity)];
    this.hashes = new long[capacity];
    this.starts = new int[capacity];
    this.lengths = new int[capacity];
    reset(capacity);
  }

  private static int slotsFor(int entries) {
    return Integer.highestOneBit(Math.max(entries, 2) * 2 - 1) * 2;
  }

  /** Forgets everything. The caller will add at most this many distinct strings. */
  public void reset(int most) {
    int used = slotsFor(most);
    Arrays.fill(slots, 0, used, 0);
    mask = used - 1;
    shift = Long.numberOfLeadingZeros(mask);
    size = 0;
  }

  /** Returns the string's number, which is {@link #size} before the call if it is new. */
  public int add(byte[] data, int from, int length) {
    long hash = Bytes.hash(data, from, length);
    for (int slot = (int) (hash >>> shift); ; slot = (slot + 1) & mask) {
      int number = slots[slot] - 1;
      if (number < 0) {
        hashes[size] = hash;
        starts[size] = from;
        lengths[size] = length;
        slots[slot] = ++size;
        return size - 1;
      }
      // Under a word, strings of one length have one hash only if they are equal.
      if (hashes[number] == hash
          && lengths[number] == length
          && (length < Long.BYTES
              || Arrays.equals(
                  data, from, from + length, data, starts[number], starts[number] + length))) {
        return number;
      }
    }
  }

  public int size() {
    return size;
  }

  public int start(int number) {
    return starts[number];
  }

  public int length(int number) {
    return lengths[number];
  }
}
