package dev.sluice.sort;

import dev.sluice.cells.Buffer;
import java.util.Arrays;
import java.util.Objects;

/** A view of bytes that an iterator owns. It is valid until the iterator moves; do not write. */
public final class Slice {
  private byte[] array = new byte[0];
  private int offset;
  private int length;

  Slice() {}

  /** A view for another implementation of {@link ExternalSorter} to hand out. */
  public static Slice of(byte[] array, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, array.length);
    Slice slice = new Slice();
    slice.set(array, offset, length);
    return slice;
  }

  /** A view of what the buffer holds now. */
  public static Slice of(Buffer bytes) {
    return of(bytes.array(), 0, bytes.size());
  }

  void set(byte[] newArray, int newOffset, int newLength) {
    array = newArray;
    offset = newOffset;
    length = newLength;
  }

  public byte[] array() {
    return array;
  }

  public int offset() {
    return offset;
  }

  public int length() {
    return length;
  }

  /** Compares in the sorter's order. */
  public int compareTo(byte[] other) {
    return Arrays.compareUnsigned(array, offset, offset + length, other, 0, other.length);
  }

  public boolean startsWith(byte[] prefix) {
    return length >= prefix.length
        && Arrays.equals(array, offset, offset + prefix.length, prefix, 0, prefix.length);
  }

  /** A view of what follows the first bytes. */
  public Slice after(int bytes) {
    return of(array, offset + bytes, length - bytes);
  }

  /** Replaces the buffer's contents. */
  public void copyTo(Buffer out) {
    out.set(array, offset, length);
  }

  public void addTo(Buffer out) {
    out.add(array, offset, length);
  }

  public byte[] toByteArray() {
    return Arrays.copyOfRange(array, offset, offset + length);
  }
}
