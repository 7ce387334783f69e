package dev.sluice.sort;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A file of entries in strictly ascending key order.
 *
 * <p>Its blocks are: the entries; an index of block positions; a footer with this record's fields;
 * and a last block of fixed size with the format and the footer's position.
 *
 * @param dataEnd where the entries end and the index begins
 * @param blockSize the size of the pieces in which large values are stored
 * @param largestBlock the payload that a reader's buffer must hold
 */
@SuppressWarnings("ArrayRecordComponent")
record Run(
    Path path,
    byte[] firstKey,
    byte[] lastKey,
    long dataEnd,
    int indexSize,
    int blockSize,
    int largestBlock) {
  private static final int FORMAT = 1;
  private static final int TAIL = Integer.BYTES + Long.BYTES;

  /** Each index entry is a block of its own, so a search reads only those that it needs. */
  static final int INDEX_ENTRY = BlockFile.HEADER + Long.BYTES;

  void writeFooter(BlockFile file, long position) throws IOException {
    ByteBuffer block =
        ByteBuffer.allocate(BlockFile.HEADER + 28 + firstKey.length + lastKey.length);
    block.position(BlockFile.HEADER).putLong(dataEnd).putInt(indexSize);
    block.putInt(blockSize).putInt(largestBlock);
    block.putInt(firstKey.length).put(firstKey).putInt(lastKey.length).put(lastKey);
    long tail = file.write(position, block.array(), block.position() - BlockFile.HEADER);
    block.position(BlockFile.HEADER).putInt(FORMAT).putLong(position);
    file.write(tail, block.array(), TAIL);
  }

  static Run recover(Path path) throws IOException {
    try (BlockFile file = BlockFile.open(path)) {
      long tailPosition = file.size() - BlockFile.HEADER - TAIL;
      ByteBuffer tail = ByteBuffer.allocate(BlockFile.HEADER + TAIL);
      if (file.read(tailPosition, tail.array()) != TAIL) {
        throw BlockFile.damaged(path, "it was cut short");
      }
      Json.checkFormat(tail.position(BlockFile.HEADER).getInt(), FORMAT, path.toString());
      long position = tail.getLong();
      ByteBuffer footer = ByteBuffer.allocate((int) (tailPosition - position));
      file.read(position, footer.array());
      long dataEnd = footer.position(BlockFile.HEADER).getLong();
      int indexSize = footer.getInt();
      int blockSize = footer.getInt();
      int largestBlock = footer.getInt();
      return new Run(path, key(footer), key(footer), dataEnd, indexSize, blockSize, largestBlock);
    }
  }

  private static byte[] key(ByteBuffer footer) {
    byte[] key = new byte[footer.getInt()];
    footer.get(key);
    return key;
  }

  /** What one reader of this run holds. */
  int readerBytes() {
    return BlockFile.HEADER + largestBlock + Bytes.PADDING;
  }
}
