package dev.sluice.verify.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.Groups;
import dev.sluice.changes.internal.SortKey;
import dev.sluice.internal.io.Failures;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;

/** Adds one thread's rows to groups. */
final class GroupWriter implements Closeable {
  /** A row's number has its thread's above these bits. */
  private static final int ROW_BITS = 48;

  private final ExternalSorter.EntryWriter out;
  private final SortKey key = new SortKey();
  private long number;

  GroupWriter(Groups groups, int thread) throws IOException {
    this.out = groups.sorter().newWriter();
    this.number = (long) thread << ROW_BITS;
  }

  void add(Buffer group, int side, Buffer row) {
    try {
      key.of(group).put(out, side, number++, row);
    } catch (IOException e) {
      throw Failures.explain(e);
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
