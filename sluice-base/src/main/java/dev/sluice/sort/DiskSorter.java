package dev.sluice.sort;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Task;
import dev.sluice.internal.io.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An {@link ExternalSorter} that keeps checksummed, sorted runs in a directory.
 *
 * <p>Sorting merges runs only where more of them overlap than one iterator can hold open, so input
 * that arrives in order is written once and never again.
 *
 * <p>With M the memory and T the threads of its options, the sorter takes from the budget at most M
 * while it is written and M while it merges. Each iterator takes at most M / T, and the size of the
 * largest value that it is asked for if that exceeds a block (128 KiB at most). Keys longer than a
 * block can raise a merge or an iterator to three times the longest entry.
 */
public final class DiskSorter implements ExternalSorter {
  /** Bounds the open files of one merge or iterator. */
  private static final int MAX_FAN_IN = 256;

  private static final int SAMPLES_PER_RANGE = 8;

  private final RunDirectory directory;
  private final MemoryBudget budget;
  private final SorterOptions options;
  private final List<WriteBuffer> buffers = new ArrayList<>();
  private final Set<Closeable> handles = ConcurrentHashMap.newKeySet();
  private final AtomicInteger largestValue = new AtomicInteger();
  private volatile boolean lostEntries;
  private boolean writable;
  private boolean closed;
  private int mergePasses;

  private DiskSorter(RunDirectory directory, MemoryBudget budget, SorterOptions options) {
    this.directory = directory;
    this.budget = budget;
    this.options = options;
    this.writable = !directory.isSorted();
    for (int i = 0; i < options.threads(); i++) {
      buffers.add(new WriteBuffer(directory, budget, options));
    }
  }

  /**
   * Starts a sorter in the directory, or recovers the one that was closed or killed there, with
   * every entry that had been flushed.
   */
  public static DiskSorter open(Path directory, MemoryBudget budget, SorterOptions options)
      throws IOException {
    return new DiskSorter(new RunDirectory(directory, options), budget, options);
  }

  @Override
  public EntryWriter newWriter() {
    return newBufferWriter();
  }

  /**
   * Opens a writer for a thread that is alone in writing. It fills each thread's buffer in turn,
   * while other threads sort and store the full ones.
   */
  public EntryWriter newSoleWriter() {
    return options.threads() == 1 ? newWriter() : new SoleWriter();
  }

  private synchronized BufferWriter newBufferWriter() {
    check(!closed, "The sorter is closed");
    check(writable, "Cannot write to a sorter once it has been told to sort");
    BufferWriter writer =
        new BufferWriter(Collections.min(buffers, Comparator.comparingInt(WriteBuffer::writers)));
    handles.add(writer);
    return writer;
  }

  @Override
  public synchronized void sort() throws IOException {
    check(!closed, "The sorter is closed");
    if (directory.isSorted()) {
      return;
    }
    check(handles.isEmpty(), "Close every writer before sorting");
    check(!lostEntries, "A writer failed to flush. Reopen the sorter and write its entries again");
    writable = false;
    boolean merged = true;
    while (merged) {
      merged = mergeOnce();
    }
    directory.markSorted();
  }

  private boolean mergeOnce() throws IOException {
    List<Run> runs = directory.runs();
    int block = Math.max(options.blockSize(), Merge.blockBytes(runs));
    int overhead = RunWriter.bytesNeeded(options) + block;
    int fanIn = Bytes.clamp((options.share() - overhead) / block, 2, MAX_FAN_IN);
    List<List<Run>> merges = RunOverlap.nextMerges(runs, fanIn);
    if (merges.isEmpty()) {
      return false;
    }
    ByteSize each = new ByteSize((long) fanIn * block + overhead);
    Workers.forEach(
        "merge",
        Bytes.clamp(options.memory() / each.bytes(), 1, options.threads()),
        merges.size(),
        number -> {
          try (MemoryBudget.Reservation memory = budget.reserve(each, "merging sorted runs");
              Merge merge = new Merge(merges.get(number))) {
            directory.writeRun(merge::copyTo);
          }
          directory.remove(merges.get(number));
        });
    mergePasses++;
    return true;
  }

  /** How many rounds of merging {@link #sort} needed. None means that nothing was rewritten. */
  public synchronized int mergePasses() {
    return mergePasses;
  }

  @Override
  public boolean isSorted() {
    return directory.isSorted();
  }

  @Override
  public synchronized EntryIterator newIterator() {
    EntryIterator iterator = new MergeIterator(sortedRuns(), budget, handles::remove);
    handles.add(iterator);
    return iterator;
  }

  /** What each iterator of a sorted sorter takes from the budget, beside one large value. */
  public synchronized long iteratorBytes() {
    return Merge.bytesNeeded(sortedRuns());
  }

  /** The length of the longest value that was put since the sorter was opened. */
  public int largestValue() {
    return largestValue.get();
  }

  @Override
  public synchronized List<byte[]> splitKeys(int ranges) throws IOException {
    List<Run> runs = sortedRuns();
    if (ranges < 2 || runs.isEmpty()) {
      return List.of();
    }
    // Samples are evenly spaced through the bytes of all runs, so each stands for as much data.
    long total = runs.stream().mapToLong(Run::dataEnd).sum();
    long step = Math.max(1, total / ((long) ranges * SAMPLES_PER_RANGE));
    List<byte[]> samples = new ArrayList<>();
    long offset = step / 2;
    int blockBytes = Merge.blockBytes(runs);
    try (MemoryBudget.Reservation memory =
        budget.reserve(new ByteSize(blockBytes), "sampling keys")) {
      byte[] block = new byte[blockBytes];
      for (Run run : runs) {
        for (; offset < run.dataEnd(); offset += step) {
          try (RunReader reader = new RunReader(run, block)) {
            reader.moveToIndexed((int) (offset * run.indexSize() / run.dataEnd()));
            samples.add(
                Arrays.copyOfRange(block, reader.keyFrom(), reader.keyFrom() + reader.keyLength()));
          }
        }
        offset -= run.dataEnd();
      }
    }
    samples.sort(Arrays::compareUnsigned);
    TreeSet<byte[]> splits = new TreeSet<>(Arrays::compareUnsigned);
    for (int range = 1; range < ranges; range++) {
      splits.add(samples.get((int) ((long) range * samples.size() / ranges)));
    }
    return List.copyOf(splits);
  }

  private List<Run> sortedRuns() {
    check(!closed, "The sorter is closed");
    check(directory.isSorted(), "Sort before reading");
    return directory.runs();
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    try (Closer closer = new Closer()) {
      closer.add(directory);
      handles.forEach(closer::add);
    }
  }

  @Override
  public synchronized void closeAndCleanup() throws IOException {
    try (Closeable cleanup = directory::delete) {
      close();
    }
  }

  private static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  private final class SoleWriter implements EntryWriter {
    private final Deque<Task<BufferWriter>> storing = new ArrayDeque<>();
    private final Closer writers = new Closer();
    private BufferWriter filling = writers.add(newBufferWriter());

    @Override
    public void put(
        byte[] key, int keyOffset, int keyLength, byte[] value, int valueOffset, int valueLength)
        throws IOException {
      filling.admit(key, keyOffset, keyLength, value, valueOffset, valueLength);
      while (!filling.shared.offer(key, keyOffset, keyLength, value, valueOffset, valueLength)) {
        BufferWriter full = filling;
        storing.add(
            Task.start(
                "sort",
                () -> {
                  full.flush();
                  return full;
                }));
        filling =
            storing.size() < options.threads()
                ? writers.add(newBufferWriter())
                : storing.remove().join();
      }
    }

    @Override
    public void flush() throws IOException {
      filling.flush();
      for (Task<BufferWriter> task : storing) {
        task.join();
      }
    }

    @Override
    public void close() throws IOException {
      while (!storing.isEmpty()) {
        writers.add(storing.remove()::join);
      }
      writers.close();
    }
  }

  private final class BufferWriter implements EntryWriter {
    private final WriteBuffer shared;
    private boolean open = true;

    BufferWriter(WriteBuffer shared) {
      this.shared = shared;
      shared.join();
    }

    @Override
    public void put(
        byte[] key, int keyOffset, int keyLength, byte[] value, int valueOffset, int valueLength)
        throws IOException {
      admit(key, keyOffset, keyLength, value, valueOffset, valueLength);
      shared.put(key, keyOffset, keyLength, value, valueOffset, valueLength);
    }

    private void admit(
        byte[] key, int keyOffset, int keyLength, byte[] value, int valueOffset, int valueLength) {
      check(open, "The writer is closed");
      Objects.checkFromIndexSize(keyOffset, keyLength, key.length);
      Objects.checkFromIndexSize(valueOffset, valueLength, value.length);
      if (keyLength > MAX_KEY_LENGTH) {
        throw new IllegalArgumentException(
            "A key of " + keyLength + " bytes is over the limit of " + MAX_KEY_LENGTH);
      }
      if (valueLength > largestValue.get()) {
        largestValue.accumulateAndGet(valueLength, Math::max);
      }
    }

    @Override
    public void flush() throws IOException {
      check(open, "The writer is closed");
      shared.flush();
    }

    @Override
    public void close() throws IOException {
      if (!open) {
        return;
      }
      open = false;
      try {
        shared.flush();
      } catch (IOException | RuntimeException | Error e) {
        lostEntries = true;
        throw e;
      } finally {
        shared.leave();
        handles.remove(this);
      }
    }
  }
}
