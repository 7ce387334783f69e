package dev.sluice.changes.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Workers;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Entries that are sorted on disk by a {@link SortKey}, and then read a group at a time. No group's
 * bytes may start with another's. The workspace closes it.
 */
public final class Groups {
  private final DiskSorter sorter;
  private final Workspace workspace;

  /** Is shown the entries of a group, lower kinds first. */
  public interface Entries {
    void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException;
  }

  /** What a thread makes of one range of groups. */
  interface RangeWork<R> {
    R run(Reader range) throws IOException;
  }

  /** What a thread writes for one range of groups. */
  interface Rewriting {
    void run(Reader range, ExternalSorter.EntryWriter out) throws IOException;
  }

  public Groups(Workspace workspace) throws IOException {
    this.sorter = workspace.newSorter();
    this.workspace = workspace;
  }

  /** All of its writers must be closed before the groups are read. */
  public ExternalSorter sorter() {
    return sorter;
  }

  /** Reads from the first group that is not before these bytes. */
  public Reader from(byte[] start) throws IOException {
    sorter.sort();
    return new Reader(start, null);
  }

  /** Reads all groups on the workspace's threads. The results are in the order of the groups. */
  <R> List<R> inRanges(RangeWork<R> work) throws IOException {
    sorter.sort();
    // A thread may hold a value twice: as the sorter's, and as its own.
    int threads = workspace.threadsThatHold(sorter.iteratorBytes() + 2L * sorter.largestValue());
    List<byte[]> starts = new ArrayList<>(List.of(new byte[0]));
    sorter.splitKeys(threads).forEach(split -> starts.add(SortKey.groupOf(split)));
    Map<Integer, R> results = new ConcurrentSkipListMap<>();
    Workers.forEach(
        "groups",
        threads,
        starts.size(),
        i -> {
          try (Reader range =
              new Reader(starts.get(i), i + 1 < starts.size() ? starts.get(i + 1) : null)) {
            results.put(i, work.run(range));
          }
        });
    return List.copyOf(results.values());
  }

  /** Reads all groups on the workspace's threads, each of which writes to another sorter. */
  void rewrite(ExternalSorter target, Rewriting work) throws IOException {
    inRanges(
        range -> {
          try (ExternalSorter.EntryWriter out = target.newWriter()) {
            work.run(range, out);
          }
          return range;
        });
  }

  /** Reads one group after another. For one thread. */
  public final class Reader implements Closeable {
    /** The bytes of the group that was read last. */
    final Buffer group = new Buffer(0);

    private final ExternalSorter.EntryIterator entries;
    private final byte @Nullable [] end;
    private boolean hasEntry;

    private Reader(byte[] start, byte @Nullable [] end) throws IOException {
      this.end = end;
      try (Closer undo = new Closer()) {
        this.entries = undo.add(sorter.newIterator());
        seek(start);
        undo.transfer();
      }
    }

    /** Moves to just before a group. */
    void seek(byte[] start) throws IOException {
      hasEntry = entries.seek(start);
    }

    boolean hasNext() {
      return hasEntry && (end == null || entries.key().compareTo(end) < 0);
    }

    /** Shows the next group's entries. Returns how many there were, which is 0 at the end. */
    public long next(Entries each) throws IOException {
      if (!hasNext()) {
        return 0;
      }
      SortKey.copyGroup(entries.key(), group);
      long count = 0;
      do {
        Slice key = entries.key();
        each.see(SortKey.kind(key), SortKey.number(key), entries);
        count++;
        hasEntry = entries.next();
      } while (hasEntry && SortKey.isIn(entries.key(), group));
      return count;
    }

    @Override
    public void close() throws IOException {
      entries.close();
    }
  }
}
