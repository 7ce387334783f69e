package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;

/**
 * The rest of a chunk, decoded to disk because the pages of all columns do not fit in memory
 * together. It holds one block, or one value if that is longer.
 *
 * <p>A block is the size of the next one, then for each level its repetition and definition in one
 * int, and its cell.
 */
final class SpilledValues implements LeafBatch.Source {
  private static final int FIRST = BlockFile.HEADER + Integer.BYTES;

  private final BlockFile file;
  private byte[] block = new byte[0];
  private long nextBlock;
  private int nextSize;
  private int at;
  private int end;

  /** Adds what is left of the chunk to the end of the file. */
  SpilledValues(LeafBatch chunk, BlockFile file, int blockSize) throws IOException {
    this.file = file;
    this.nextBlock = file.size();
    long position = nextBlock;
    Buffer current = gather(chunk, new Buffer(blockSize), blockSize);
    Buffer following = new Buffer(blockSize);
    this.nextSize = current.size();
    while (current.size() > FIRST) {
      gather(chunk, following, blockSize);
      Bytes.writeInt(current.array(), BlockFile.HEADER, following.size());
      position = file.write(position, current.array(), current.size() - BlockFile.HEADER);
      Buffer written = current;
      current = following;
      following = written;
    }
  }

  private static Buffer gather(LeafBatch chunk, Buffer out, int size) throws IOException {
    out.clear();
    out.ensure(FIRST);
    out.resize(FIRST);
    while (chunk.definition() >= 0 && out.size() < size) {
      out.addInt(chunk.repetition() << Short.SIZE | chunk.definition());
      chunk.take(out);
    }
    return out;
  }

  @Override
  public int fill(LeafBatch batch) throws IOException {
    if (at == end && nextSize > FIRST) {
      if (block.length < nextSize + Bytes.PADDING
          || block.length > 2 * (nextSize + Bytes.PADDING)) {
        block = new byte[nextSize + nextSize / 8 + Bytes.PADDING];
      }
      end = BlockFile.HEADER + file.read(nextBlock, block);
      nextBlock += end;
      nextSize = Bytes.readInt(block, BlockFile.HEADER);
      at = FIRST;
    }
    batch.data = block;
    batch.dictionary = null;
    int size = 0;
    for (; at < end && size < batch.cells.length; size++) {
      int levels = Bytes.readInt(block, at);
      batch.repetitions[size] = levels >>> Short.SIZE;
      batch.definitions[size] = levels & 0xFFFF;
      batch.cells[size] = at + Integer.BYTES;
      at = Cells.end(block, at + Integer.BYTES);
    }
    return size;
  }
}
