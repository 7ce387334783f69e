package dev.sluice.cells;

import dev.sluice.internal.io.Bytes;
import java.util.Arrays;

/** A growing byte array that always keeps {@link Bytes#PADDING} spare bytes. */
public final class Buffer {
  private byte[] array;
  private int size;

  public Buffer(int capacity) {
    this.array = new byte[capacity + Bytes.PADDING];
  }

  public static Buffer of(byte[] contents) {
    Buffer buffer = new Buffer(contents.length);
    buffer.add(contents, 0, contents.length);
    return buffer;
  }

  public byte[] array() {
    return array;
  }

  public int size() {
    return size;
  }

  /** Moves the end: back to forget bytes, or forward over bytes written after {@link #ensure}. */
  public void resize(int newSize) {
    size = newSize;
  }

  public void clear() {
    size = 0;
  }

  /** Makes room for more bytes, and returns the array to write them into. */
  public byte[] ensure(int more) {
    if (more > array.length - Bytes.PADDING - size) {
      grow(more);
    }
    return array;
  }

  /** Grows to exactly this capacity, in one step. */
  public void reserve(int capacity) {
    array = Arrays.copyOf(array, Math.max(array.length, capacity + Bytes.PADDING));
  }

  private void grow(int more) {
    // Large arrays grow gently: while one is copied, both are on the heap.
    int step = array.length < 1 << 20 ? array.length : array.length >> 3;
    array = Arrays.copyOf(array, Math.max(size + more + Bytes.PADDING, array.length + step));
  }

  public void add(int value) {
    ensure(1)[size++] = (byte) value;
  }

  public void add(byte[] source, int from, int length) {
    System.arraycopy(source, from, ensure(length), size, length);
    size += length;
  }

  public void add(Buffer source) {
    add(source.array, 0, source.size);
  }

  public void addInt(int value) {
    Bytes.writeInt(ensure(Integer.BYTES), size, value);
    size += Integer.BYTES;
  }

  public void addLongBig(long value) {
    Bytes.writeLongBig(ensure(Long.BYTES), size, value);
    size += Long.BYTES;
  }

  /** Replaces the contents. */
  public void set(byte[] source, int from, int length) {
    size = 0;
    add(source, from, length);
  }

  public boolean holds(byte[] other, int from, int length) {
    return Arrays.equals(array, 0, size, other, from, from + length);
  }

  public byte[] toByteArray() {
    return Arrays.copyOf(array, size);
  }
}
