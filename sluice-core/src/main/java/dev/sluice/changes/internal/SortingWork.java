package dev.sluice.changes.internal;

import dev.sluice.internal.io.Workers;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Iterator;

/** Lets several threads each write the entries of one item after another to a sorter. */
final class SortingWork {
  private SortingWork() {}

  /** What a thread does with one item. */
  interface Work<T> {
    void run(T item, ExternalSorter.EntryWriter out) throws IOException;
  }

  static <T> void run(Iterator<T> items, ExternalSorter sorter, int threads, Work<T> work)
      throws IOException {
    if (!items.hasNext()) {
      return;
    }
    Workers.Shared<T> shared = new Workers.Shared<>(items);
    Workers.run(
        "changes",
        threads,
        () -> {
          try (ExternalSorter.EntryWriter out = sorter.newWriter()) {
            for (T item = shared.next(); item != null; item = shared.next()) {
              work.run(item, out);
            }
          }
        });
  }
}
