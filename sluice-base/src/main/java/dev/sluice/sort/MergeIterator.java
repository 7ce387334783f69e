package dev.sluice.sort;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link Merge} behind the public iterator, with its memory reserved. */
final class MergeIterator implements ExternalSorter.EntryIterator {
  private final Merge merge;
  private final MemoryBudget budget;
  private final MemoryBudget.Reservation blocks;
  private final Consumer<Closeable> onClose;
  private final Slice key = new Slice();
  private final Slice value = new Slice();
  private MemoryBudget.@Nullable Reservation largeValueMemory;
  private Buffer largeValue = new Buffer(0);
  private boolean closed;

  MergeIterator(List<Run> runs, MemoryBudget budget, Consumer<Closeable> onClose) {
    this.merge = new Merge(runs);
    this.budget = budget;
    this.blocks = budget.reserve(new ByteSize(Merge.bytesNeeded(runs)), "reading sorted runs");
    this.onClose = onClose;
  }

  @Override
  public boolean next() throws IOException {
    checkOpen();
    return merge.next();
  }

  @Override
  public boolean seek(byte[] target) throws IOException {
    checkOpen();
    return merge.seek(target);
  }

  @Override
  public Slice key() {
    RunReader entry = current();
    key.set(entry.block(), entry.keyFrom(), entry.keyLength());
    return key;
  }

  @Override
  public Slice value() throws IOException {
    RunReader entry = current();
    if (entry.hasLargeValue()) {
      makeRoom(entry.valueLength());
      merge.readLargeValue(largeValue::add);
      value.set(largeValue.array(), 0, largeValue.size());
    } else {
      value.set(entry.block(), entry.keyFrom() + entry.keyLength(), entry.valueLength());
    }
    return value;
  }

  private void makeRoom(int length) {
    largeValue.clear();
    if (length > largeValue.array().length - Bytes.PADDING) {
      releaseLargeValue();
      largeValueMemory = budget.reserve(new ByteSize(length), "a large value");
      largeValue = new Buffer(length);
    }
  }

  private void releaseLargeValue() {
    largeValue = new Buffer(0);
    value.set(largeValue.array(), 0, 0);
    if (largeValueMemory != null) {
      largeValueMemory.close();
    }
  }

  private RunReader current() {
    if (!merge.hasCurrent()) {
      throw new NoSuchElementException("The iterator is not at an entry");
    }
    return merge.current();
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The iterator is closed");
    }
  }

  @Override
  public void close() throws IOException {
    closed = true;
    onClose.accept(this);
    releaseLargeValue();
    try (blocks) {
      merge.close();
    }
  }
}
