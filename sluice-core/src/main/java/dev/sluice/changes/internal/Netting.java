package dev.sluice.changes.internal;

import dev.sluice.cells.Buffer;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;

/** Reduces the sorted entries of one group to what is sent for it. For one thread. */
abstract class Netting implements Groups.Entries {
  /** The row to send. */
  final Buffer row = new Buffer(0);

  boolean delete;

  abstract void begin();

  /** Returns how many times the row is sent. */
  abstract long end();

  final void take(ExternalSorter.EntryIterator entry) throws IOException {
    Slice value = entry.value();
    row.set(value.array(), value.offset(), value.length());
  }
}
