package dev.sluice.sort;

import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;

/** Reads one {@link Run} through a single block, whatever the size of its values. */
final class RunReader implements Closeable {
  private final Run run;
  private final BlockFile file;
  private final byte[] block;
  private long nextBlock;
  private long largeValuePosition;
  private int blockEnd;
  private int entry;
  private int nextEntry;
  private int keyLength;
  private int valueLength;
  private long prefix;

  /** Takes the pieces of a large value. */
  interface Pieces {
    void accept(byte[] data, int from, int length) throws IOException;
  }

  /** The block, of at least {@link Run#readerBytes}, is lent until the reader is closed. */
  RunReader(Run run, byte[] block) throws IOException {
    this.run = run;
    this.block = block;
    this.file = BlockFile.open(run.path());
  }

  boolean next() throws IOException {
    if (nextEntry == blockEnd && !readBlock()) {
      return false;
    }
    entry = nextEntry;
    keyLength = Entries.keyLength(block, entry);
    valueLength = Entries.valueLength(block, entry);
    prefix = Keys.prefix(block, entry + Entries.HEADER, keyLength);
    nextEntry = entry + Entries.HEADER + keyLength;
    if (valueLength >= 0) {
      nextEntry += valueLength;
    } else {
      largeValuePosition = nextBlock;
      long pieces = (valueLength() + run.blockSize() - 1L) / run.blockSize();
      nextBlock += pieces * BlockFile.HEADER + valueLength();
    }
    return true;
  }

  private boolean readBlock() throws IOException {
    if (nextBlock == run.dataEnd()) {
      return false;
    }
    nextEntry = BlockFile.HEADER;
    blockEnd = BlockFile.HEADER + file.read(nextBlock, block);
    nextBlock += blockEnd;
    return true;
  }

  /** Moves to the first entry of an indexed block. */
  void moveToIndexed(int number) throws IOException {
    byte[] indexEntry = new byte[Run.INDEX_ENTRY];
    file.read(run.dataEnd() + (long) number * Run.INDEX_ENTRY, indexEntry);
    nextBlock = Bytes.readLong(indexEntry, BlockFile.HEADER);
    nextEntry = blockEnd;
    next();
  }

  /** Moves to the first entry at or after a key that lies within the run's range. */
  void seek(byte[] key) throws IOException {
    int low = 0;
    int high = run.indexSize() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      moveToIndexed(middle);
      if (compareTo(key) <= 0) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    moveToIndexed(low);
    while (compareTo(key) < 0) {
      if (!next()) {
        throw BlockFile.damaged(run.path(), "it ends before its last key");
      }
    }
  }

  int compareTo(byte[] key) {
    return Arrays.compareUnsigned(block, keyFrom(), keyFrom() + keyLength, key, 0, key.length);
  }

  int compareTo(RunReader other) {
    if (prefix != other.prefix) {
      return Long.compareUnsigned(prefix, other.prefix);
    }
    int from = other.keyFrom();
    return Arrays.compareUnsigned(
        block, keyFrom(), keyFrom() + keyLength, other.block, from, from + other.keyLength);
  }

  byte[] block() {
    return block;
  }

  int keyFrom() {
    return entry + Entries.HEADER;
  }

  int keyLength() {
    return keyLength;
  }

  int valueLength() {
    return Math.abs(valueLength);
  }

  /** Whether the value lies outside the block, where {@link #readLargeValue} finds it. */
  boolean hasLargeValue() {
    return valueLength < 0;
  }

  /** Streams the current large value through a spare block, leaving the key where it is. */
  void readLargeValue(byte[] spare, Pieces pieces) throws IOException {
    for (long position = largeValuePosition; position < nextBlock; ) {
      int length = file.read(position, spare);
      pieces.accept(spare, BlockFile.HEADER, length);
      position += BlockFile.HEADER + length;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
