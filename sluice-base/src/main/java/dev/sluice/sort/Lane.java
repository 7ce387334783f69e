package dev.sluice.sort;

import static java.util.Objects.requireNonNull;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One thread's share of a sorter's write memory. Writers beyond the thread count share lanes, so
 * any number of them fit the same memory.
 */
final class Lane {
  private final RunDirectory directory;
  private final MemoryBudget budget;
  private final SorterOptions options;
  private MemoryBudget.@Nullable Reservation memory;
  private @Nullable EntryBuffer buffer;
  private int writers;

  Lane(RunDirectory directory, MemoryBudget budget, SorterOptions options) {
    this.directory = directory;
    this.budget = budget;
    this.options = options;
  }

  synchronized int writers() {
    return writers;
  }

  synchronized void join() {
    if (writers == 0) {
      memory = budget.reserve(new ByteSize(options.share()), "a sort buffer");
      buffer = new EntryBuffer(options.share() - RunWriter.bytesNeeded(options));
    }
    writers++;
  }

  synchronized void put(
      byte[] key, int keyFrom, int keyLength, byte[] value, int valueFrom, int valueLength)
      throws IOException {
    EntryBuffer entries = requireNonNull(buffer);
    if (entries.add(key, keyFrom, keyLength, value, valueFrom, valueLength)) {
      return;
    }
    flush();
    if (!entries.add(key, keyFrom, keyLength, value, valueFrom, valueLength)) {
      directory.writeRun(out -> out.add(key, keyFrom, keyLength, value, valueFrom, valueLength));
    }
  }

  synchronized void flush() throws IOException {
    if (buffer != null && !buffer.isEmpty()) {
      directory.writeRun(buffer::drainTo);
    }
  }

  synchronized void leave() {
    if (--writers == 0) {
      buffer = null;
      requireNonNull(memory).close();
    }
  }
}
