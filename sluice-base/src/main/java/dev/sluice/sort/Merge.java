package dev.sluice.sort;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Several runs read as one, each key once. A run is open only while the position is within its
 * range, so the memory is one block for each run that overlaps there.
 */
final class Merge implements Closeable {
  private final List<Run> runs;
  private final int blockBytes;
  private final Deque<byte[]> freeBlocks = new ArrayDeque<>();

  /** A binary heap by current key. The reader on top holds the current entry. */
  private final RunReader[] heap;

  private int open;
  private int nextRun;
  private boolean started;

  Merge(List<Run> unordered) {
    this.runs = RunOverlap.byFirstKey(unordered);
    this.blockBytes = blockBytes(runs);
    this.heap = new RunReader[runs.size()];
  }

  static int blockBytes(List<Run> runs) {
    return runs.stream().mapToInt(Run::readerBytes).max().orElse(0);
  }

  /** One block for each overlapping run, and a spare for large values. */
  static long bytesNeeded(List<Run> runs) {
    return (RunOverlap.deepest(runs).size() + 1L) * blockBytes(runs);
  }

  boolean hasCurrent() {
    return open > 0;
  }

  RunReader current() {
    return heap[0];
  }

  boolean next() throws IOException {
    if (started && open > 0) {
      advance(0);
    }
    started = true;
    return settle();
  }

  boolean seek(byte[] key) throws IOException {
    close();
    started = true;
    for (nextRun = 0; nextRun < runs.size(); nextRun++) {
      Run run = runs.get(nextRun);
      if (Arrays.compareUnsigned(run.firstKey(), key) >= 0) {
        break;
      }
      if (Arrays.compareUnsigned(run.lastKey(), key) >= 0) {
        open(run).seek(key);
        siftUp();
      }
    }
    return settle();
  }

  /** Opens the runs that the position has reached, and steps over copies of the current key. */
  private boolean settle() throws IOException {
    while (nextRun < runs.size()
        && (open == 0 || heap[0].compareTo(runs.get(nextRun).firstKey()) >= 0)) {
      open(runs.get(nextRun++)).next();
      siftUp();
    }
    while (open > 1 && heap[1].compareTo(heap[0]) == 0) {
      advance(1);
    }
    while (open > 2 && heap[2].compareTo(heap[0]) == 0) {
      advance(2);
    }
    return open > 0;
  }

  private RunReader open(Run run) throws IOException {
    RunReader reader = new RunReader(run, takeBlock());
    heap[open++] = reader;
    return reader;
  }

  private byte[] takeBlock() {
    return freeBlocks.isEmpty() ? new byte[blockBytes] : freeBlocks.pop();
  }

  /** Moves on the reader at the top or just under it, whose place can then only be lower. */
  private void advance(int place) throws IOException {
    RunReader reader = heap[place];
    if (!reader.next()) {
      release(reader);
      reader = heap[--open];
    }
    int hole = place;
    for (int child = 2 * hole + 1; child < open; child = 2 * hole + 1) {
      if (child + 1 < open && heap[child + 1].compareTo(heap[child]) < 0) {
        child++;
      }
      if (reader.compareTo(heap[child]) <= 0) {
        break;
      }
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = reader;
  }

  private void siftUp() {
    int hole = open - 1;
    RunReader reader = heap[hole];
    for (; hole > 0 && reader.compareTo(heap[(hole - 1) / 2]) < 0; hole = (hole - 1) / 2) {
      heap[hole] = heap[(hole - 1) / 2];
    }
    heap[hole] = reader;
  }

  void readLargeValue(RunReader.Pieces pieces) throws IOException {
    byte[] spare = takeBlock();
    current().readLargeValue(spare, pieces);
    freeBlocks.push(spare);
  }

  /** Writes everything that is left as one run. */
  void copyTo(RunWriter out) throws IOException {
    while (next()) {
      RunReader entry = current();
      if (entry.hasLargeValue()) {
        out.addKeyOfLargeValue(
            entry.block(), entry.keyFrom(), entry.keyLength(), entry.valueLength());
        readLargeValue(out::addLargeValueBytes);
        out.endLargeValue();
      } else {
        out.addEntry(entry.block(), entry.keyFrom() - Entries.HEADER);
      }
    }
  }

  private void release(RunReader reader) throws IOException {
    reader.close();
    freeBlocks.push(reader.block());
  }

  @Override
  public void close() throws IOException {
    while (open > 0) {
      release(heap[--open]);
    }
  }
}
