package dev.sluice.sort;

import dev.sluice.internal.io.Bytes;

/**
 * An entry as it lies in a buffer or a block: the key's length in two bytes, the value's in four,
 * the key, the value. A negated value length says that the value follows in blocks of its own.
 */
final class Entries {
  static final int HEADER = 6;

  private Entries() {}

  static int keyLength(byte[] data, int entry) {
    return Bytes.readInt(data, entry) & 0xFFFF;
  }

  static int valueLength(byte[] data, int entry) {
    return Bytes.readInt(data, entry + 2);
  }

  static void writeHeader(byte[] data, int entry, int keyLength, int valueLength) {
    Bytes.writeLong(data, entry, (long) valueLength << 16 | keyLength);
  }
}
