package dev.sluice.sort;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.LocalFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes one {@link Run}. Closing it unfinished leaves no file. */
final class RunWriter implements Closeable {
  private final Path path;
  private final Path temporary;
  private final BlockFile file;
  private final int blockSize;
  private final boolean syncs;
  private final Buffer block;

  // Every stride-th block is indexed. The stride doubles when the index fills, to bound its size.
  private final long[] index;
  private int indexSize;
  private long stride = 1;
  private long blocks;

  private byte @Nullable [] firstKey;
  private byte[] lastKey = new byte[0];
  private int lastEntry;
  private int largestBlock;
  private long position;

  RunWriter(Path path, SorterOptions options) throws IOException {
    this.path = path;
    this.temporary = path.resolveSibling(path.getFileName() + ".tmp");
    this.blockSize = options.blockSize();
    this.syncs = options.syncs();
    this.block = new Buffer(BlockFile.HEADER + blockSize);
    this.index = new long[blockSize / 16 * 2];
    this.file = BlockFile.create(temporary);
    block.resize(BlockFile.HEADER);
  }

  /** A block and an index of the same size. */
  static int bytesNeeded(SorterOptions options) {
    return 2 * options.blockSize();
  }

  void add(byte[] key, int keyFrom, int keyLength, byte[] value, int valueFrom, int valueLength)
      throws IOException {
    if (valueLength > blockSize) {
      addKeyOfLargeValue(key, keyFrom, keyLength, valueLength);
      addLargeValueBytes(value, valueFrom, valueLength);
      endLargeValue();
    } else {
      startEntry(keyLength, valueLength, Entries.HEADER + keyLength + valueLength);
      block.add(key, keyFrom, keyLength);
      block.add(value, valueFrom, valueLength);
    }
  }

  /** Adds an entry that is already laid out, in a padded array, with its value. */
  void addEntry(byte[] data, int entry) throws IOException {
    int keyLength = Entries.keyLength(data, entry);
    int valueLength = Entries.valueLength(data, entry);
    int key = entry + Entries.HEADER;
    if (valueLength > blockSize) {
      add(data, key, keyLength, data, key + keyLength, valueLength);
    } else {
      startEntry(keyLength, valueLength, Entries.HEADER + keyLength + valueLength);
      block.add(data, key, keyLength + valueLength);
    }
  }

  void addKeyOfLargeValue(byte[] key, int keyFrom, int keyLength, int valueLength)
      throws IOException {
    startEntry(keyLength, -valueLength, Entries.HEADER + keyLength);
    block.add(key, keyFrom, keyLength);
    endEntryBlock();
  }

  void addLargeValueBytes(byte[] value, int from, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int step = Math.min(length - done, blockSize - payload());
      block.add(value, from + done, step);
      done += step;
      if (payload() == blockSize) {
        writeBlock();
      }
    }
  }

  void endLargeValue() throws IOException {
    if (payload() > 0) {
      writeBlock();
    }
  }

  private void startEntry(int keyLength, int storedValueLength, int size) throws IOException {
    if (payload() + size > blockSize) {
      endEntryBlock();
    }
    lastEntry = block.size();
    Entries.writeHeader(block.ensure(size), lastEntry, keyLength, storedValueLength);
    block.resize(lastEntry + Entries.HEADER);
  }

  private int payload() {
    return block.size() - BlockFile.HEADER;
  }

  private void endEntryBlock() throws IOException {
    if (payload() == 0) {
      return;
    }
    if (firstKey == null) {
      firstKey = keyAt(BlockFile.HEADER);
    }
    lastKey = keyAt(lastEntry);
    if (blocks++ % stride == 0) {
      if (indexSize == index.length) {
        indexSize /= 2;
        stride *= 2;
        for (int i = 0; i < indexSize; i++) {
          index[i] = index[2 * i];
        }
      }
      index[indexSize++] = position;
    }
    writeBlock();
  }

  private byte[] keyAt(int entry) {
    int from = entry + Entries.HEADER;
    return Arrays.copyOfRange(block.array(), from, from + Entries.keyLength(block.array(), entry));
  }

  private void writeBlock() throws IOException {
    largestBlock = Math.max(largestBlock, payload());
    position = file.write(position, block.array(), payload());
    block.resize(BlockFile.HEADER);
  }

  /** Gives the file its name. At least one entry must have been added. */
  Run finish() throws IOException {
    endEntryBlock();
    Run run =
        new Run(
            path, requireNonNull(firstKey), lastKey, position, indexSize, blockSize, largestBlock);
    for (int i = 0; i < indexSize; i++) {
      Bytes.writeLong(block.array(), BlockFile.HEADER, index[i]);
      position = file.write(position, block.array(), Long.BYTES);
    }
    run.writeFooter(file, position);
    if (syncs) {
      file.sync();
    }
    Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
    if (syncs) {
      LocalFiles.syncDirectory(LocalFiles.parent(path));
    }
    return run;
  }

  @Override
  public void close() throws IOException {
    file.close();
    Files.deleteIfExists(temporary);
  }
}
