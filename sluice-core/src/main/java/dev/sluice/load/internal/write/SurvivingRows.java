package dev.sluice.load.internal.write;

import dev.sluice.Progress;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.RowHash;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.SegmentReader;
import dev.sluice.load.internal.stage.Segments;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the staged rows out of their segments, and leaves out the dropped ones. Both sorters are in
 * the same order, so this is a merge. For one thread.
 */
final class SurvivingRows implements KeyRange.Worker {
  /** Takes the rows that survive, in order of partition and then of input. */
  interface Taker extends Closeable {
    default void startSegment(Slice key) throws IOException {}

    void add(Slice segmentKey, long rowId, Slice row) throws IOException;

    default void endRange() throws IOException {}
  }

  private final ExternalSorter.EntryIterator drops;
  private final Storage @Nullable [] hashed;
  private final Taker taker;
  private final Consumer<Checksum> allDropped;
  private final Progress progress;

  private boolean hasDrop;
  private long droppedRows;
  private long droppedSum;
  private int unreported;

  /** Dropped rows are added to the total, and are hashed if the columns are given. */
  SurvivingRows(
      ExternalSorter dropped,
      Storage @Nullable [] hashed,
      Taker taker,
      Consumer<Checksum> allDropped,
      Progress progress)
      throws IOException {
    this.drops = dropped.newIterator();
    this.hashed = hashed;
    this.taker = taker;
    this.allDropped = allDropped;
    this.progress = progress;
  }

  @Override
  public void run(KeyRange range, ExternalSorter.EntryIterator segments) throws IOException {
    hasDrop = drops.seek(range.start());
    for (boolean more = range.first(segments); more; more = range.next(segments)) {
      unpack(segments.key(), segments.value());
    }
    if (hasDrop && range.reaches(drops.key())) {
      throw new IllegalStateException(
          "A row that lost to a duplicate was not among the staged rows");
    }
    taker.endRange();
    report();
  }

  private void unpack(Slice key, Slice segment) throws IOException {
    taker.startSegment(key);
    long blockId = Segments.blockId(key, segment);
    long nextDrop = nextDrop(key);
    for (SegmentReader rows = new SegmentReader(segment); rows.next(); unreported++) {
      long id = blockId + rows.number();
      if (id == nextDrop) {
        droppedRows++;
        droppedSum += hashed == null ? 0 : RowHash.of(hashed, segment.array(), rows.row().offset());
        hasDrop = drops.next();
        nextDrop = nextDrop(key);
      } else {
        taker.add(key, id, rows.row());
      }
    }
    if (unreported >= 1 << 14) {
      report();
    }
  }

  /** The id of the next row to drop from the segment's partition, or -1. */
  private long nextDrop(Slice segmentKey) {
    if (!hasDrop) {
      return -1;
    }
    Slice drop = drops.key();
    return Segments.isSamePartition(drop, segmentKey) ? Segments.rowId(drop) : -1;
  }

  private void report() {
    progress.advance(unreported);
    unreported = 0;
  }

  @Override
  public void close() throws IOException {
    allDropped.accept(new Checksum(droppedRows, droppedSum));
    try (taker) {
      drops.close();
    }
  }
}
