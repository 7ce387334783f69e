package dev.sluice.internal.parquet;

import dev.sluice.ByteSize;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.TooLarge;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * The column chunks of one row group that are being read, in fixed memory however large they are.
 *
 * <p>Each holds a page and its dictionary. When those together pass a third of the memory, the
 * chunks that hold most are decoded to disk. The rest is for the page that is being read, but for a
 * sixteenth each for the batches and for the blocks of those on disk.
 */
final class OpenChunks implements Closeable {
  private static final int MOST_LEVELS = 1024;

  /** A batch's cells take about so much for each level, and so do its arrays. */
  private static final int LEVEL_BYTES = 32;

  private final List<ColumnDescriptor> descriptors;
  private final PageSource pages;
  private final long memory;
  private final long third;
  private final Failures.Attempt<BlockFile> scratch;
  private final int levels;
  private final LeafBatch[] open;
  private final long[] held;
  private long allHeld;
  private @Nullable BlockFile spill;

  /** The scratch gives an empty file, in place of the last. */
  OpenChunks(InputFile file, MessageType schema, long memory, Failures.Attempt<BlockFile> scratch) {
    this.descriptors = schema.getColumns();
    this.memory = memory;
    this.third = memory / 3;
    this.scratch = scratch;
    this.open = new LeafBatch[descriptors.size()];
    this.held = new long[open.length];
    // However much memory there is, the batches of a wide file should fit in a core's cache.
    long batches = Math.min(memory / 16, 4 << 20);
    this.levels = Bytes.clamp(batches / open.length / (2 * LEVEL_BYTES), 4, MOST_LEVELS);
    this.pages = new PageSource(file.newStream());
  }

  /** Opens the chunk with this number among the group's. It is before its first level. */
  LeafBatch open(ParquetFooter.Group group, int leaf) {
    ParquetFooter.Chunk chunk = group.chunks().get(leaf);
    open[leaf] =
        new LeafBatch(
            new ChunkValues(
                descriptors.get(leaf),
                chunk,
                pages,
                levels * LEVEL_BYTES,
                (kept, passing) -> hold(leaf, kept, passing)),
            Bytes.clamp(chunk.values(), 1, levels));
    return open[leaf];
  }

  private void hold(int leaf, long kept, long passing) throws IOException {
    if (kept + passing > 2 * third) {
      throw new TooLarge(
          "a page in %s that takes %s to read, too much for the memory. Raise --memory or lower --threads, or write the file with smaller pages"
              .formatted(
                  String.join(".", descriptors.get(leaf).getPath()), new ByteSize(kept + passing)));
    }
    allHeld += kept - held[leaf];
    held[leaf] = kept;
  }

  /** Moves chunks to the disk until the rest fit. Each then has another batch. */
  void spillLargest() throws IOException {
    while (allHeld > third) {
      int largest = 0;
      for (int leaf = 1; leaf < held.length; leaf++) {
        largest = held[leaf] > held[largest] ? leaf : largest;
      }
      if (spill == null) {
        spill = scratch.run();
      }
      int blockSize = Bytes.clamp(memory / 16 / open.length, 128, 64 << 10);
      open[largest].continueWith(new SpilledValues(open[largest], spill, blockSize));
      hold(largest, 0, 0);
    }
  }

  /** Lets go of the group's chunks. */
  void leaveGroup() throws IOException {
    Arrays.fill(open, null);
    Arrays.fill(held, 0);
    allHeld = 0;
    try (BlockFile last = spill) {
      spill = null;
    }
  }

  @Override
  public void close() throws IOException {
    try (pages) {
      leaveGroup();
    }
  }
}
