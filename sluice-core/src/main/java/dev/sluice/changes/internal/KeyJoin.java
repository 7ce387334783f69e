package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.MemoryBudget;
import dev.sluice.cells.Buffer;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a plan's files that have certain keys, by sorting the keys together with the
 * rows. A key reaches the rows that an equality delete of it would.
 *
 * <p>A table of the highest sequence number for each hash of a key keeps most other rows out of the
 * sorter, so a few keys do not put a whole table's on disk.
 */
final class KeyJoin {
  private static final int KEY = 0;
  private static final int ROW = 1;
  private static final int SCOPE_BYTES = 16;
  private static final ByteBuffer GLOBAL = ByteBuffer.wrap(digest(StoredFile.GLOBAL));

  private final ChangePlan plan;
  private final LakeFiles files;
  private final Workspace workspace;

  /** A key for each row that is hit: its origin, and the sides at which it is. */
  private @Nullable ExternalSorter hits;

  /** Says which of a file's rows matter. */
  interface Relevant {
    BitSet rows(FileTask task) throws IOException;
  }

  KeyJoin(ChangePlan plan, LakeFiles files, Workspace workspace) {
    this.plan = plan;
    this.files = files;
    this.workspace = workspace;
  }

  /** Adds the hits of about so many keys of these columns, which the source writes. */
  void join(Schema columns, long count, Workers.ItemWork<Keys> source, Relevant relevant)
      throws IOException {
    int slots = Bytes.clamp(Math.min(16 * count, workspace.share() / Long.BYTES), 1, 1 << 28);
    Groups joined = new Groups(workspace);
    try (MemoryBudget.Reservation memory =
        workspace.reserve((long) slots * Long.BYTES, "looking for keys")) {
      Keys keys = new Keys(joined.sorter(), new AtomicLongArray(slots), new AtomicLong());
      source.run(keys);
      workspace.fill(
          joined.sorter(),
          plan.tasks().iterator(),
          (task, out) -> files.read(task, columns, relevant.rows(task), keys.rowsOf(task, out)));
    }
    hits = hits == null ? workspace.newSorter() : hits;
    joined.rewrite(hits, KeyJoin::match);
    joined.sorter().closeAndCleanup();
  }

  /** Takes keys, and then rows, on any number of threads. Each has two slots of the table. */
  record Keys(ExternalSorter sorter, AtomicLongArray newest, AtomicLong sources) {
    /** Takes keys that reach the earlier files of a scope, at some sides. */
    FileRows.RowWork of(String scope, long sequence, int sides, ExternalSorter.EntryWriter out) {
      SortKey key = new SortKey();
      Buffer value = describe(scope, sequence, sides);
      long number = sources.getAndIncrement();
      return (row, position) -> {
        long hash = key.of(row).hash();
        newest.accumulateAndGet(slot(hash >>> 32), sequence, Math::max);
        newest.accumulateAndGet(slot(hash), sequence, Math::max);
        key.put(out, KEY, number, value);
      };
    }

    private FileRows.RowWork rowsOf(FileTask task, ExternalSorter.EntryWriter out) {
      SortKey key = new SortKey();
      long sequence = task.file().sequence();
      Buffer value = describe(task.file().scope(), sequence, task.sides());
      return (row, position) -> {
        long hash = key.of(row).hash();
        if (newest.get(slot(hash >>> 32)) > sequence && newest.get(slot(hash)) > sequence) {
          key.put(out, ROW, SortKey.origin(task.number(), position), value);
        }
      };
    }

    private int slot(long hash) {
      return (int) (((hash & 0xFFFF_FFFFL) * newest.length()) >>> 32);
    }
  }

  private static Buffer describe(String scope, long sequence, int sides) {
    Buffer value = Buffer.of(digest(scope));
    value.addLongBig(sequence);
    value.add(sides);
    return value;
  }

  private static byte[] digest(String scope) {
    return Arrays.copyOf(Digests.sha256().digest(scope.getBytes(UTF_8)), SCOPE_BYTES);
  }

  /** In a group the keys come before the rows. */
  private static void match(Groups.Reader range, ExternalSorter.EntryWriter hits)
      throws IOException {
    Buffer hit = new Buffer(0);
    long[] none = new long[Side.BOTH];
    while (range.hasNext()) {
      // For each scope, the highest sequence number of a key at each side.
      Map<ByteBuffer, long[]> newest = new HashMap<>();
      range.next(
          (kind, origin, entry) -> {
            byte[] value = entry.value().toByteArray();
            ByteBuffer scope = ByteBuffer.wrap(value, 0, SCOPE_BYTES);
            long sequence = Bytes.readLongBig(value, SCOPE_BYTES);
            int sides = 0;
            for (int side = Side.FROM; side <= Side.TO; side++) {
              if (kind == KEY && (value[value.length - 1] & side) != 0) {
                long[] highest = newest.computeIfAbsent(scope, any -> new long[Side.BOTH]);
                highest[side] = Math.max(highest[side], sequence);
              } else if (kind == ROW
                  && (newest.getOrDefault(scope, none)[side] > sequence
                      || newest.getOrDefault(GLOBAL, none)[side] > sequence)) {
                sides |= side;
              }
            }
            if (sides != 0) {
              hit.clear();
              hit.addLongBig(origin);
              hit.add(sides);
              hits.put(hit.array(), 0, hit.size(), value, 0, 0);
            }
          });
    }
  }

  /** The file's rows that are hit at a side. Any thread may ask, after {@link #finish}. */
  BitSet hits(FileTask task, int side) throws IOException {
    BitSet rows = new BitSet();
    if (hits == null) {
      return rows;
    }
    long first = SortKey.origin(task.number(), 0);
    try (ExternalSorter.EntryIterator entries = hits.newIterator()) {
      for (boolean more = entries.seek(ByteBuffer.allocate(Long.BYTES).putLong(first).array());
          more;
          more = entries.next()) {
        Slice key = entries.key();
        long position = Bytes.readLongBig(key.array(), key.offset()) - first;
        if (position >= task.file().rows()) {
          break;
        } else if ((key.array()[key.offset() + Long.BYTES] & side) != 0) {
          rows.set((int) position);
        }
      }
    }
    return rows;
  }

  /** Ends the joins. Returns whether any row was hit. */
  boolean finish() throws IOException {
    if (hits == null) {
      return false;
    }
    hits.sort();
    try (ExternalSorter.EntryIterator entries = hits.newIterator()) {
      return entries.next();
    }
  }
}
