package dev.sluice.internal.write;

import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Workers;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/** A stretch of a sorter, for one thread. An empty end is no end. */
@SuppressWarnings("ArrayRecordComponent")
public record KeyRange(byte[] start, byte[] end) {
  public static final KeyRange ALL = new KeyRange(new byte[0], new byte[0]);

  private static final int RANGES_PER_THREAD = 4;

  /** What a thread does with the entries of one range after another. */
  public interface Worker extends Closeable {
    /** The iterator is the thread's own, to be moved by {@link #first} and {@link #next}. */
    void run(KeyRange range, ExternalSorter.EntryIterator entries) throws IOException;
  }

  /**
   * Sorts, and shows every entry to one of the threads.
   *
   * @param group the length of a key's prefix, whose entries must all go to one worker in a row
   */
  public static void forEach(
      String name,
      ExternalSorter sorter,
      int threads,
      ToIntFunction<byte[]> group,
      Failures.Attempt<Worker> workers)
      throws IOException {
    sorter.sort();
    List<KeyRange> ranges = split(sorter, threads == 1 ? 1 : threads * RANGES_PER_THREAD, group);
    forEach(name, sorter, threads, ranges, workers);
  }

  /** Shows the entries of each range to one of the threads. */
  static void forEach(
      String name,
      ExternalSorter sorter,
      int threads,
      List<KeyRange> ranges,
      Failures.Attempt<Worker> workers)
      throws IOException {
    Workers.Shared<KeyRange> shared = new Workers.Shared<>(ranges.iterator());
    Workers.run(
        name,
        Math.min(threads, ranges.size()),
        () -> {
          try (ExternalSorter.EntryIterator entries = sorter.newIterator();
              Worker worker = workers.run()) {
            for (KeyRange range = shared.next(); range != null; range = shared.next()) {
              worker.run(range, entries);
            }
          }
        });
  }

  static List<KeyRange> split(ExternalSorter sorted, int most, ToIntFunction<byte[]> group)
      throws IOException {
    List<KeyRange> ranges = new ArrayList<>();
    byte[] start = new byte[0];
    for (byte[] split : sorted.splitKeys(most)) {
      byte[] end = Arrays.copyOf(split, group.applyAsInt(split));
      if (Arrays.compareUnsigned(end, start) > 0) {
        ranges.add(new KeyRange(start, end));
        start = end;
      }
    }
    ranges.add(new KeyRange(start, new byte[0]));
    return ranges;
  }

  /** Whether a key that is not before the start is in the range. */
  public boolean reaches(Slice key) {
    return end.length == 0 || key.compareTo(end) < 0;
  }

  /** Moves to the range's first entry, if it has one. */
  public boolean first(ExternalSorter.EntryIterator entries) throws IOException {
    return entries.seek(start) && reaches(entries.key());
  }

  public boolean next(ExternalSorter.EntryIterator entries) throws IOException {
    return entries.next() && reaches(entries.key());
  }
}
