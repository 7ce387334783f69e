package dev.sluice.sort;

import static java.util.Objects.requireNonNull;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One thread's share of a sorter's write memory. Writers beyond the thread count share buffers, so
 * any number of them fit the same memory.
 */
final class WriteBuffer {
  /**
   * A larger buffer is slower: the system must supply its pages, and the collector copies them. It
   * pays only by keeping the runs few, so it doubles as they add up, until it fills the share.
   */
  private static final long FIRST_CAPACITY = 64 << 20;

  private static final int RUNS_PER_DOUBLING = 16;

  private final RunDirectory directory;
  private final MemoryBudget budget;
  private final SorterOptions options;
  private MemoryBudget.@Nullable Reservation memory;
  private @Nullable EntryBuffer buffer;
  private int writers;

  WriteBuffer(RunDirectory directory, MemoryBudget budget, SorterOptions options) {
    this.directory = directory;
    this.budget = budget;
    this.options = options;
  }

  static int capacity(SorterOptions options, int runs) {
    long wanted = FIRST_CAPACITY << Math.min(runs / RUNS_PER_DOUBLING, Integer.SIZE);
    return (int) Math.min(wanted, options.share() - RunWriter.bytesNeeded(options));
  }

  synchronized int writers() {
    return writers;
  }

  synchronized void join() {
    if (writers == 0) {
      memory = budget.reserve(new ByteSize(options.share()), "a sort buffer");
      buffer = new EntryBuffer(capacity(options, directory.runCount()));
    }
    writers++;
  }

  synchronized void put(
      byte[] key, int keyFrom, int keyLength, byte[] value, int valueFrom, int valueLength)
      throws IOException {
    while (!offer(key, keyFrom, keyLength, value, valueFrom, valueLength)) {
      flush();
    }
  }

  /** Takes an entry, unless it must be flushed first. */
  synchronized boolean offer(
      byte[] key, int keyFrom, int keyLength, byte[] value, int valueFrom, int valueLength)
      throws IOException {
    EntryBuffer entries = requireNonNull(buffer);
    if (entries.add(key, keyFrom, keyLength, value, valueFrom, valueLength)) {
      return true;
    } else if (!entries.isEmpty()) {
      return false;
    }
    directory.writeRun(out -> out.add(key, keyFrom, keyLength, value, valueFrom, valueLength));
    return true;
  }

  synchronized void flush() throws IOException {
    EntryBuffer entries = buffer;
    if (entries != null && !entries.isEmpty()) {
      directory.writeRun(entries::drainTo);
      int capacity = capacity(options, directory.runCount());
      buffer = capacity > entries.capacity() ? new EntryBuffer(capacity) : entries;
    }
  }

  synchronized void leave() {
    if (--writers == 0) {
      buffer = null;
      requireNonNull(memory).close();
    }
  }
}
