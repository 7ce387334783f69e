package dev.sluice.verify.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.SortKey;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.Failures;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/** Rows sorted on disk into groups with the same bytes. */
final class Groups {
  /** A row's number has its writer's above these bits. */
  private static final int ROW_BITS = 48;

  private final ExternalSorter sorter;
  private final AtomicLong writers = new AtomicLong();

  /** Is shown one group after another. */
  interface Visitor {
    void row(int side, Slice row) throws IOException;

    void endGroup() throws IOException;
  }

  /** The workspace closes it. */
  Groups(Workspace workspace) throws IOException {
    this.sorter = workspace.newSorter();
  }

  Writer newWriter() throws IOException {
    return new Writer(sorter.newWriter(), writers.getAndIncrement() << ROW_BITS);
  }

  /** For one thread. All must be closed before the visit. */
  static final class Writer implements Closeable {
    private final ExternalSorter.EntryWriter out;
    private final SortKey key = new SortKey();
    private long count;

    private Writer(ExternalSorter.EntryWriter out, long firstNumber) {
      this.out = out;
      this.count = firstNumber;
    }

    void add(Buffer group, int side, Buffer row) {
      try {
        key.of(group).put(out, side, count++, row);
      } catch (IOException e) {
        throw Failures.explain(e);
      }
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }

  /** Within a group the lower side comes first. No group's bytes may start with another's. */
  void visit(Visitor visitor) throws IOException {
    sorter.sort();
    Buffer group = new Buffer(0);
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      boolean more = entries.next();
      while (more) {
        SortKey.copyGroup(entries.key(), group);
        do {
          visitor.row(SortKey.kind(entries.key()), entries.value());
          more = entries.next();
        } while (more && SortKey.isIn(entries.key(), group));
        visitor.endGroup();
      }
    }
  }
}
