package dev.sluice.sort;

import dev.sluice.cells.Buffer;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Sorts more entries than fit in memory, by key, comparing bytes as unsigned.
 *
 * <p>A sorter is first written, then sorted, then read. Entries with equal keys collapse into one,
 * and which value stays is undefined. The sorter is thread-safe; each writer and each iterator is
 * for one thread at a time.
 */
public interface ExternalSorter extends Closeable {
  /** The longest key. Values have no limit, but an iterator holds one whole when asked for it. */
  int MAX_KEY_LENGTH = 65_535;

  /** Opens one of any number of concurrent writers. Not allowed once sorting has begun. */
  EntryWriter newWriter() throws IOException;

  /** Ends writing. All writers must be closed. Does nothing if the sorter is already sorted. */
  void sort() throws IOException;

  boolean isSorted();

  /**
   * Opens one of many concurrent iterators, placed before the first entry. Needs a sorted sorter.
   */
  EntryIterator newIterator() throws IOException;

  /** Returns ascending keys that cut a sorted sorter into at most this many similar ranges. */
  List<byte[]> splitKeys(int ranges) throws IOException;

  /** Closes open writers and iterators, and keeps the files so that the sorter can be reopened. */
  @Override
  void close() throws IOException;

  /** Closes the sorter and removes its files. */
  void closeAndCleanup() throws IOException;

  /** Adds entries. The arrays are copied, and can be reused at once. */
  interface EntryWriter extends Closeable {
    void put(
        byte[] key, int keyOffset, int keyLength, byte[] value, int valueOffset, int valueLength)
        throws IOException;

    default void put(byte[] key, byte[] value) throws IOException {
      put(key, 0, key.length, value, 0, value.length);
    }

    default void put(Buffer key, Buffer value) throws IOException {
      put(key.array(), 0, key.size(), value.array(), 0, value.size());
    }

    /** Writes out what is buffered, so that it is there when the sorter is reopened. */
    void flush() throws IOException;

    /** Flushes, and gives the buffer back. */
    @Override
    void close() throws IOException;
  }

  /** Reads entries in key order. */
  interface EntryIterator extends Closeable {
    /** Moves to the next entry, or the first on a new iterator. Returns false at the end. */
    boolean next() throws IOException;

    /** Moves, in either direction, to the first entry at or after the key, if there is one. */
    boolean seek(byte[] key) throws IOException;

    Slice key();

    Slice value() throws IOException;
  }
}
