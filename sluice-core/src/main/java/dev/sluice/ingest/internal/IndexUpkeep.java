package dev.sluice.ingest.internal;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.RowPlaces;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.io.Buffer;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Brings a table's index to its current snapshot, from whatever others have committed. Thread-safe.
 */
final class IndexUpkeep {
  private static final int SHARE = 25;
  private static final int MOST_COPIES = 10_000;

  private final IngestContext context;
  private final KeyIndex indexes;

  IndexUpkeep(IngestContext context, KeyIndex indexes) {
    this.context = context;
    this.indexes = indexes;
  }

  static @Nullable Long head(Table table) {
    return table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
  }

  /** The index of the table once it is truncated. */
  TableIndex emptied(Table table, List<Integer> key) throws IOException {
    TableIndex index = new TableIndex(indexes, table, key);
    index.clear();
    return index;
  }

  TableIndex current(Table table, List<Integer> key) throws IOException {
    TableIndex index = new TableIndex(indexes, table, key);
    Long stamp = index.snapshot();
    if (Objects.equals(stamp, head(table))) {
      return index;
    } else if (stamp != null && table.snapshot(stamp) != null && table.currentSnapshot() != null) {
      try {
        follow(table, key, index, table.snapshot(stamp));
        return index;
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.FULL_RELOAD_NEEDED) {
          throw e;
        }
      }
    }
    index.clear();
    if (table.currentSnapshot() != null) {
      context.progress().note("Building the key index of " + table.name() + ".");
      follow(table, key, index, null);
    }
    return index;
  }

  /** One table at a time, since it uses every thread. */
  private synchronized void follow(
      Table table, List<Integer> key, TableIndex index, @Nullable Snapshot from)
      throws IOException {
    Schema columns = IndexKeys.columns(table.schema(), key);
    IndexKeys keys = new IndexKeys(columns);
    long memory = context.percent(SHARE);
    Resources share =
        new Resources(
            MemoryBudget.of(new ByteSize(memory)),
            context.threads(),
            context.resources().spillDirectory());
    try (MemoryBudget.Reservation reserved = context.reserve(memory, "updating the key index");
        Workspace workspace = new Workspace(share, Progress.NONE);
        TableIndex.Update update = index.newUpdate()) {
      ExternalSorter changes = workspace.newSorter();
      RowPlaces.changed(
          table,
          Ends.between(from, table.currentSnapshot()),
          columns,
          workspace,
          changes,
          (location, entered, out) -> {
            long file = Places.fileId(location);
            Buffer entry = new Buffer(0);
            return (row, position) -> {
              entry.clear();
              for (int part = 0; part < row.columns(); part++) {
                keys.add(part, row.data(part), row.cell(part), entry);
              }
              entry.add(entered ? 1 : 0);
              Places.add(entry, file, position);
              // No event can have a key that the sorter cannot take.
              if (entry.size() <= ExternalSorter.MAX_KEY_LENGTH) {
                out.put(entry.array(), 0, entry.size(), entry.array(), 0, 0);
              }
            };
          });
      changes.sort();
      merge(table, changes, index, update);
      update.offer(table.currentSnapshot().snapshotId());
      indexes.takeOffered();
    }
  }

  /** A change is a key, whether its row entered or left, and the row's place. */
  private static void merge(
      Table table, ExternalSorter changes, TableIndex index, TableIndex.Update update)
      throws IOException {
    Buffer key = new Buffer(0);
    Buffer places = new Buffer(0);
    try (ExternalSorter.EntryIterator entries = changes.newIterator();
        TableIndex.Reader reader = index.newReader()) {
      for (boolean more = entries.next(); more; ) {
        key.set(entries.key().array(), entries.key().offset(), keyLength(entries.key()));
        Slice wanted = Slice.of(key.array(), 0, key.size());
        byte[] known = reader.find(wanted);
        places.set(known, 0, known.length);
        for (;
            more
                && key.holds(
                    entries.key().array(), entries.key().offset(), keyLength(entries.key()));
            more = entries.next()) {
          byte[] change = entries.key().array();
          int place = entries.key().offset() + key.size() + 1;
          if (change[place - 1] == 0) {
            remove(places, change, place);
          } else if (places.size() < MOST_COPIES * Places.BYTES) {
            places.add(change, place, Places.BYTES);
          } else {
            throw new SluiceException(
                ErrorCode.DUPLICATE_KEY,
                table.name()
                    + " has over 10,000 rows with one key. Remove the copies, or name a --key that"
                    + " is unique.");
          }
        }
        update.put(wanted, Slice.of(places.array(), 0, places.size()));
      }
    }
  }

  private static int keyLength(Slice change) {
    return change.length() - 1 - Places.BYTES;
  }

  private static void remove(Buffer places, byte[] data, int place) {
    byte[] all = places.array();
    for (int at = 0; at < places.size(); at += Places.BYTES) {
      if (Arrays.equals(all, at, at + Places.BYTES, data, place, place + Places.BYTES)) {
        places.resize(places.size() - Places.BYTES);
        System.arraycopy(all, places.size(), all, at, Places.BYTES);
        return;
      }
    }
  }
}
