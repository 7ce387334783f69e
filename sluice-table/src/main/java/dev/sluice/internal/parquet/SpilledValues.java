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
 * int and, if it has one, its cell.
 */
final class SpilledValues implements LeafValues {
  private static final int FIRST = BlockFile.HEADER + Integer.BYTES;

  private final BlockFile file;
  private final int mostDefinition;
  private byte[] block = new byte[0];
  private long nextBlock;
  private int nextSize;
  private int at;
  private int end;
  private int repetition;
  private int definition;

  /** Adds what is left of the chunk to the end of the file. */
  SpilledValues(ChunkValues chunk, BlockFile file, int blockSize) throws IOException {
    this.file = file;
    this.mostDefinition = chunk.mostDefinition();
    this.nextBlock = file.size();
    long position = nextBlock;
    Buffer current = fill(chunk, new Buffer(blockSize), blockSize);
    Buffer following = new Buffer(blockSize);
    this.nextSize = current.size();
    while (current.size() > FIRST) {
      fill(chunk, following, blockSize);
      Bytes.writeInt(current.array(), BlockFile.HEADER, following.size());
      position = file.write(position, current.array(), current.size() - BlockFile.HEADER);
      Buffer written = current;
      current = following;
      following = written;
    }
    skip();
  }

  private Buffer fill(ChunkValues chunk, Buffer out, int size) throws IOException {
    out.clear();
    out.ensure(FIRST);
    out.resize(FIRST);
    while (chunk.definition() >= 0 && out.size() < size) {
      out.addInt(chunk.repetition() << Short.SIZE | chunk.definition());
      if (chunk.definition() == mostDefinition) {
        chunk.take(out);
      } else {
        chunk.skip();
      }
    }
    return out;
  }

  @Override
  public int repetition() {
    return repetition;
  }

  @Override
  public int definition() {
    return definition;
  }

  @Override
  public void take(Buffer out) throws IOException {
    Cells.addCell(out, block, at);
    at = Cells.end(block, at);
    skip();
  }

  @Override
  public void skip() throws IOException {
    if (at == end) {
      if (nextSize == FIRST) {
        repetition = 0;
        definition = -1;
        return;
      }
      if (block.length < nextSize + Bytes.PADDING
          || block.length > 2 * (nextSize + Bytes.PADDING)) {
        block = new byte[nextSize + nextSize / 8 + Bytes.PADDING];
      }
      end = BlockFile.HEADER + file.read(nextBlock, block);
      nextBlock += end;
      nextSize = Bytes.readInt(block, BlockFile.HEADER);
      at = FIRST;
    }
    int levels = Bytes.readInt(block, at);
    at += Integer.BYTES;
    repetition = levels >>> Short.SIZE;
    definition = levels & 0xFFFF;
  }
}
