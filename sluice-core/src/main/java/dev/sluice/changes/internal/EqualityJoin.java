package dev.sluice.changes.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.MemoryBudget;
import dev.sluice.cells.Buffer;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;

/**
 * Turns the equality deletes on one set of columns into positions, by sorting them together with
 * the rows that they may hit.
 *
 * <p>A table of the highest sequence number for each hash of a deleted key keeps most other rows
 * out of the sorter, so a few deletes do not put a whole table's keys on disk.
 */
final class EqualityJoin {
  private static final int DELETE = 0;
  private static final int ROW = 1;
  private static final int SCOPE_BYTES = 16;
  private static final ByteBuffer GLOBAL = ByteBuffer.wrap(digest(StoredFile.GLOBAL));

  private final ChangePlan plan;
  private final LakeFiles files;
  private final Workspace workspace;
  private final List<Integer> ids;
  private final Schema columns;

  /** Says which of a file's rows matter. */
  interface Relevant {
    PositionedRows.Wanted rows(FileTask task) throws IOException;
  }

  EqualityJoin(ChangePlan plan, LakeFiles files, Workspace workspace, List<Integer> ids) {
    this.plan = plan;
    this.files = files;
    this.workspace = workspace;
    this.ids = ids;
    this.columns = plan.equalityColumns(ids);
  }

  /**
   * Writes a key for each row that is hit: its origin, and the sides at which it is dead.
   *
   * @param oldest the lowest sequence number of a file with relevant rows
   */
  void run(Relevant relevant, long oldest, ExternalSorter hits) throws IOException {
    long deleted = deletes(oldest).mapToLong(delete -> delete.file().rows()).sum();
    int slots = Bytes.clamp(Math.min(16 * deleted, workspace.share() / Long.BYTES), 1, 1 << 28);
    DiskSorter joined = workspace.newSorter();
    try (MemoryBudget.Reservation memory =
        workspace.reserve((long) slots * Long.BYTES, "joining equality deletes")) {
      AtomicLongArray newest = new AtomicLongArray(slots);
      AtomicLong count = new AtomicLong();
      SortingWork.run(
          deletes(oldest).iterator(),
          joined,
          workspace.threads(),
          (delete, out) -> sort(delete, count.getAndIncrement(), newest, out));
      SortingWork.run(
          plan.tasks().iterator(),
          joined,
          workspace.threads(),
          (task, out) -> {
            if (task.reach().equality().contains(ids)) {
              sort(task, relevant.rows(task), newest, out);
            }
          });
    }
    joined.sort();
    try (ExternalSorter.EntryIterator entries = joined.newIterator();
        ExternalSorter.EntryWriter out = hits.newWriter()) {
      match(entries, out);
    }
    joined.closeAndCleanup();
  }

  private Stream<DeleteSource> deletes(long oldest) {
    return plan.deletes(DeleteSource.Kind.EQUALITY, DeleteSource.Kind.KEYS)
        .filter(delete -> delete.equalityIds().equals(ids) && delete.file().sequence() > oldest);
  }

  private void sort(
      DeleteSource delete, long number, AtomicLongArray newest, ExternalSorter.EntryWriter out)
      throws IOException {
    SortKey key = new SortKey();
    Buffer value = describe(delete.file(), delete.sides());
    files
        .open(delete, columns)
        .drain(
            (row, position) -> {
              newest.accumulateAndGet(
                  slot(key.of(row), newest), delete.file().sequence(), Math::max);
              key.put(out, DELETE, number, value);
            });
  }

  private void sort(
      FileTask task,
      PositionedRows.Wanted wanted,
      AtomicLongArray newest,
      ExternalSorter.EntryWriter out)
      throws IOException {
    if (wanted.from(0) == PositionedRows.END) {
      return;
    }
    SortKey key = new SortKey();
    Buffer value = describe(task.file(), task.sides());
    files
        .open(task, columns, wanted)
        .drain(
            (row, position) -> {
              if (newest.get(slot(key.of(row), newest)) > task.file().sequence()) {
                key.put(out, ROW, SortKey.origin(task.number(), position), value);
              }
            });
  }

  private static int slot(SortKey key, AtomicLongArray table) {
    return (int) (((key.hash() >>> 32) * table.length()) >>> 32);
  }

  private static Buffer describe(StoredFile file, int sides) {
    Buffer value = new Buffer(0);
    value.add(digest(file.scope()), 0, SCOPE_BYTES);
    value.addLongBig(file.sequence());
    value.add(sides);
    return value;
  }

  private static byte[] digest(String scope) {
    return Arrays.copyOf(Digests.sha256().digest(scope.getBytes(UTF_8)), SCOPE_BYTES);
  }

  /** A key's deletes come before its rows. */
  private static void match(ExternalSorter.EntryIterator entries, ExternalSorter.EntryWriter hits)
      throws IOException {
    Buffer group = new Buffer(0);
    Buffer hit = new Buffer(0);
    // For each scope, the highest sequence number of a delete at each side.
    Map<ByteBuffer, long[]> newest = new HashMap<>();
    long[] none = new long[Side.BOTH];
    while (entries.next()) {
      Slice key = entries.key();
      if (!SortKey.isIn(key, group)) {
        SortKey.copyGroup(key, group);
        // Clearing costs as much as the most that the map has ever held.
        newest = newest.isEmpty() ? newest : new HashMap<>();
      }
      boolean isDelete = SortKey.kind(key) == DELETE;
      long origin = SortKey.number(key);
      byte[] value = entries.value().toByteArray();
      ByteBuffer scope = ByteBuffer.wrap(value, 0, SCOPE_BYTES);
      long sequence = Bytes.readLongBig(value, SCOPE_BYTES);
      int dead = 0;
      for (int side = Side.FROM; side <= Side.TO; side++) {
        if (isDelete && (value[value.length - 1] & side) != 0) {
          long[] highest = newest.computeIfAbsent(scope, any -> new long[Side.BOTH]);
          highest[side] = Math.max(highest[side], sequence);
        } else if (!isDelete
            && Math.max(
                    newest.getOrDefault(scope, none)[side], newest.getOrDefault(GLOBAL, none)[side])
                > sequence) {
          dead |= side;
        }
      }
      if (dead != 0) {
        hit.clear();
        hit.addLongBig(origin);
        hit.add(dead);
        hits.put(hit.array(), 0, hit.size(), value, 0, 0);
      }
    }
  }
}
