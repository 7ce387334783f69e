package dev.sluice.load.internal.write;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.RowHash;
import dev.sluice.internal.row.Storage;
import dev.sluice.load.internal.stage.Segments;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Deals out the staged rows in batches of one partition each, in input order, and leaves out the
 * dropped ones. Both sorters are in the same order, so this is a merge.
 */
final class SurvivingRows implements Batches {
  private final Closer closer;
  private final ExternalSorter.EntryIterator segments;
  private final ExternalSorter.EntryIterator drops;
  private final Storage @Nullable [] hashed;
  private final Progress progress;
  private final Buffer partition = new Buffer(32);

  private boolean started;
  private boolean hasSegment;
  private boolean hasDrop;
  private byte[] segment = new byte[0];
  private int position;
  private int end;
  private long blockId;

  /** The id of the next row to drop from the current partition, or -1. */
  private long nextDrop = -1;

  private long batches;
  private long droppedRows;
  private long droppedSum;

  /** Dropped rows are hashed if the columns are given. */
  SurvivingRows(
      ExternalSorter rows, ExternalSorter dropped, Storage @Nullable [] hashed, Progress progress)
      throws IOException {
    try (Closer undo = new Closer()) {
      this.segments = undo.add(rows.newIterator());
      this.drops = undo.add(dropped.newIterator());
      this.closer = undo.transfer();
    }
    this.hashed = hashed;
    this.progress = progress;
  }

  @Override
  public @Nullable Ticket fill(RowBatch batch) throws IOException {
    if (!started) {
      started = true;
      hasDrop = drops.next();
      nextSegment();
    }
    batch.clear();
    long droppedBefore = droppedRows;
    while (hasSegment && batch.rows() == 0) {
      Slice key = segments.key();
      partition.set(key.array(), key.offset(), Segments.partitionLength(key));
      findNextDrop();
      while (hasSegment && isInPartition(segments.key()) && take(batch)) {
        nextSegment();
      }
    }
    progress.advance(batch.rows() + droppedRows - droppedBefore);
    if (batch.rows() == 0) {
      return null;
    }
    return Ticket.of(batches++, partition);
  }

  private void nextSegment() throws IOException {
    hasSegment = segments.next();
    if (hasSegment) {
      Slice value = segments.value();
      segment = value.array();
      position = value.offset();
      end = position + value.length();
      blockId = Segments.blockId(segments.key(), value);
    }
  }

  /** Returns whether the batch had room for the rest of the segment. */
  private boolean take(RowBatch batch) throws IOException {
    byte[] data = segment;
    while (position < end) {
      int rowCell = Cells.end(data, position);
      int from = Cells.payload(data, rowCell);
      int to = Cells.end(data, rowCell);
      if (blockId + Cells.number(data, position) == nextDrop) {
        drop(data, from);
      } else if (batch.hasRoomFor(to - from)) {
        batch.add(data, from, to - from);
      } else {
        return false;
      }
      position = to;
    }
    return true;
  }

  private void drop(byte[] data, int firstCell) throws IOException {
    droppedRows++;
    if (hashed != null) {
      droppedSum += RowHash.of(hashed, data, firstCell);
    }
    hasDrop = drops.next();
    findNextDrop();
  }

  private void findNextDrop() {
    nextDrop = hasDrop && isInPartition(drops.key()) ? Segments.rowId(drops.key()) : -1;
  }

  private boolean isInPartition(Slice key) {
    return partition.holds(key.array(), key.offset(), Segments.partitionLength(key));
  }

  /** Call at the end. */
  Checksum dropped() {
    if (hasDrop) {
      throw new IllegalStateException(
          "A row that lost to a duplicate was not among the staged rows");
    }
    return new Checksum(droppedRows, droppedSum);
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
