package dev.sluice.sort;

import dev.sluice.internal.io.Bytes;

/** The word by which sorting and merging compare keys before they look at the bytes. */
final class Keys {
  /** How many bytes of a key one prefix holds. */
  static final int PREFIX_BYTES = 7;

  private Keys() {}

  /**
   * Seven bytes of the key, zero-filled, then the key's length up to 8. Prefixes order, unsigned,
   * as their keys do; equal ones mean equal keys unless {@link #continues}. The array is padded.
   */
  static long prefix(byte[] data, int from, int length) {
    long word = Bytes.readLongBig(data, from);
    if (length > PREFIX_BYTES) {
      return (word & ~0xFFL) | 8;
    }
    return (word & ~(-1L >>> (length << 3))) | length;
  }

  static boolean continues(long prefix) {
    return (prefix & 8) != 0;
  }
}
