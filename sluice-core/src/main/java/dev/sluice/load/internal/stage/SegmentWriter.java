package dev.sluice.load.internal.stage;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.BytesIndex;
import dev.sluice.internal.row.Row;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;

/**
 * Gathers the rows of a block, groups them by partition, and gives the sorter {@link Segments}.
 * With few partitions the sorter then moves thousands of rows for each key that it compares. For
 * one thread, which holds {@link #bytesNeeded}, and one long row.
 */
final class SegmentWriter implements Closeable {
  private static final int BYTES_PER_ROW = 64;

  private final ExternalSorter.EntryWriter out;
  private final int blockSize;
  private final int segmentSize;
  private final Buffer partitions;
  private final Buffer key = new Buffer(0);
  private final Buffer segment;
  private final BytesIndex groups;
  private final int[] rowStarts;
  private final int[] nextInGroup;
  private final int[] firstOfGroup;
  private final int[] lastOfGroup;
  private final int columns;
  private Row row;
  private int rows;
  private long blockId;
  private int cellsStart;
  private long bytes;
  private int largestRow;

  SegmentWriter(ExternalSorter.EntryWriter out, int blockSize, int columns) {
    int mostRows = blockSize / BYTES_PER_ROW;
    this.out = out;
    this.blockSize = blockSize;
    this.segmentSize = blockSize / 32;
    this.columns = columns;
    this.row = new Row(new Buffer(blockSize), columns);
    this.partitions = new Buffer(0);
    this.segment = new Buffer(segmentSize);
    this.groups = new BytesIndex(mostRows);
    this.rowStarts = new int[mostRows + 1];
    this.nextInGroup = new int[mostRows];
    this.firstOfGroup = new int[mostRows];
    this.lastOfGroup = new int[mostRows];
  }

  /** The rows, their index, and their partitions. */
  static long bytesNeeded(int blockSize) {
    return 3L * blockSize;
  }

  /** Starts a block whose first line has this row id. */
  void startBlock(long id) {
    blockId = id;
  }

  /** Returns the row to add cells to. It is forgotten unless {@link #endRow} follows. */
  Row startRow(long id, int mostBytes) throws IOException {
    if (rows == nextInGroup.length
        || mostBytes > blockSize - rowStarts[rows]
        || partitions.size() > blockSize / 4) {
      flush();
    }
    Buffer buffer = row.buffer();
    buffer.resize(rowStarts[rows]);
    buffer.ensure(mostBytes + Bytes.PADDING);
    Cells.addNumber(buffer, id - blockId);
    // Room for the tag of a short row.
    buffer.add(0);
    cellsStart = buffer.size();
    return row;
  }

  /** Keeps the row, whose cells may move. */
  void endRow(Buffer partition) {
    writeTag();
    int start = partitions.size();
    partitions.add(partition);
    int known = groups.size();
    int group = groups.add(partitions.array(), start, partition.size());
    if (group == known) {
      firstOfGroup[group] = rows;
    } else {
      partitions.resize(start);
      nextInGroup[lastOfGroup[group]] = rows;
    }
    lastOfGroup[group] = rows;
    nextInGroup[rows] = -1;
    rowStarts[++rows] = row.buffer().size();
  }

  private void writeTag() {
    int length = row.buffer().size() - cellsStart;
    Cells.close(row.buffer(), cellsStart - 1);
    bytes += length;
    largestRow = Math.max(largestRow, length);
  }

  void flush() throws IOException {
    for (int group = 0; group < groups.size(); group++) {
      for (int next = firstOfGroup[group]; next >= 0; ) {
        next = writeSegment(group, next);
      }
    }
    rows = 0;
    partitions.clear();
    groups.reset(nextInGroup.length);
    if (row.data().length > 2 * blockSize) {
      row = new Row(new Buffer(blockSize), columns);
    }
  }

  /** Writes as many of the group's rows as fit a segment, and returns the next row or -1. */
  private int writeSegment(int group, int first) throws IOException {
    byte[] data = row.data();
    key.set(partitions.array(), groups.start(group), groups.length(group));
    key.addLongBig(blockId + Cells.number(data, rowStarts[first]));
    if (length(first) > segmentSize) {
      out.put(key.array(), 0, key.size(), data, rowStarts[first], length(first));
      return nextInGroup[first];
    }
    segment.clear();
    int next = first;
    for (; next >= 0 && length(next) <= segmentSize - segment.size(); next = nextInGroup[next]) {
      segment.add(data, rowStarts[next], length(next));
    }
    out.put(key.array(), 0, key.size(), segment.array(), 0, segment.size());
    return next;
  }

  private int length(int number) {
    return rowStarts[number + 1] - rowStarts[number];
  }

  long bytes() {
    return bytes;
  }

  int largestRow() {
    return largestRow;
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
