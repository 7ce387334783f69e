package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sorts entries by id and key on the local disk. In the sorter, each id is a short prefix. */
final class Inbox implements Closeable {
  private static final int PREFIX = 3;

  private final IngestContext context;
  private final long memory;
  private final Counts counts;
  private final Map<Long, byte[]> prefixes = new HashMap<>();
  private final Buffer key = new Buffer(0);
  private @Nullable Open open;
  private byte @Nullable [] lastPrefix;
  private long lastId;
  private long bytes;

  private record Open(Scratch scratch, ExternalSorter sorter, ExternalSorter.EntryWriter out) {}

  Inbox(IngestContext context, long memory, Counts counts) {
    this.context = context;
    this.memory = memory;
    this.counts = counts;
  }

  void add(Entry entry) throws IOException {
    add(entry.id(), entry.key(), entry.value());
  }

  void add(long id, Slice entryKey, Slice value) throws IOException {
    if (open == null) {
      Scratch scratch = new Scratch(context.resources());
      ExternalSorter sorter = scratch.sorter("entries", memory);
      open = new Open(scratch, sorter, sorter.newWriter());
    }
    if (lastPrefix == null || lastId != id) {
      lastId = id;
      lastPrefix =
          prefixes.computeIfAbsent(
              lastId,
              absent ->
                  Arrays.copyOfRange(
                      ByteBuffer.allocate(Integer.BYTES).putInt(prefixes.size()).array(),
                      Integer.BYTES - PREFIX,
                      Integer.BYTES));
    }
    key.set(lastPrefix, 0, PREFIX);
    key.add(entryKey.array(), entryKey.offset(), entryKey.length());
    open.out().put(key.array(), 0, key.size(), value.array(), value.offset(), value.length());
    bytes += key.size() + value.length();
  }

  boolean has(long id) {
    return prefixes.containsKey(id);
  }

  byte[] prefix(long id) {
    return requireNonNull(prefixes.get(id));
  }

  /** Ends the adding, until it is cleared. */
  ExternalSorter sorted() throws IOException {
    Open full = requireNonNull(open);
    if (!full.sorter().isSorted()) {
      full.out().close();
      full.sorter().sort();
    }
    return full.sorter();
  }

  void clear() throws IOException {
    Open full = open;
    counts.spilledBytes.addAndGet(bytes);
    bytes = 0;
    open = null;
    lastPrefix = null;
    prefixes.clear();
    if (full != null) {
      full.scratch().close();
    }
  }

  @Override
  public void close() throws IOException {
    clear();
  }
}
