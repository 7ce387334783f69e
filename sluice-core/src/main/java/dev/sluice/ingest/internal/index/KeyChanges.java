package dev.sluice.ingest.internal.index;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.Ends;
import dev.sluice.changes.internal.RowPlaces;
import dev.sluice.changes.internal.Workspace;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.internal.write.Places;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * What happened to a table's keys between two snapshots. A change is a key, whether its row entered
 * or left, and the row's place.
 */
public final class KeyChanges {
  private static final int MOST_COPIES = 10_000;

  /** No event can have a longer key, and the sorter could not take much more. */
  private static final int LONGEST = ExternalSorter.MAX_KEY_LENGTH / 2;

  private KeyChanges() {}

  /** Takes a change, which it must copy. */
  public interface Sink {
    void add(Buffer change) throws IOException;
  }

  /** Makes changes of the key columns of the rows that entered one file, or that left it. */
  public static FileRows.RowWork of(IndexKeys keys, String location, boolean entered, Sink sink) {
    long file = Places.fileId(location);
    Buffer change = new Buffer(0);
    return (row, position) -> {
      change.clear();
      for (int part = 0; part < row.columns(); part++) {
        keys.add(part, row.data(part), row.cell(part), change);
      }
      change.add(entered ? 1 : 0);
      Places.add(change, file, position);
      if (change.size() <= LONGEST) {
        sink.add(change);
      }
    };
  }

  /** Sorts the changes from a snapshot, or from no rows, to the table's current one. */
  public static ExternalSorter since(
      Table table, @Nullable Snapshot from, List<Integer> key, Workspace workspace)
      throws IOException {
    IndexKeys keys = new IndexKeys(table.schema(), key);
    ExternalSorter changes = workspace.newSorter();
    RowPlaces.changed(
        table,
        Ends.between(from, table.currentSnapshot()),
        keys.columns(),
        workspace,
        changes,
        (location, entered, out) ->
            of(
                keys,
                location,
                entered,
                change -> out.put(change.array(), 0, change.size(), change.array(), 0, 0)));
    changes.sort();
    return changes;
  }

  /** The length of the key in a change of this length. */
  public static int keyLength(int length) {
    return length - 1 - Places.BYTES;
  }

  /** Applies those of the sorted changes that follow this prefix. */
  public static void merge(
      String table,
      ExternalSorter changes,
      byte[] prefix,
      TableIndex index,
      TableIndex.Update update)
      throws IOException {
    Buffer key = new Buffer(0);
    Buffer places = new Buffer(0);
    boolean unique = !index.mayRepeatKeys();
    try (ExternalSorter.EntryIterator entries = changes.newIterator();
        TableIndex.Reader reader = index.newReader()) {
      for (boolean more = entries.seek(prefix); more && entries.key().startsWith(prefix); ) {
        key.set(entries.key().array(), entries.key().offset(), keyLength(entries.key().length()));
        Slice wanted = Slice.of(key).after(prefix.length);
        // Rows that left come first. If that was the key's only one, as in a compaction, the index
        // has nothing to add, and asking it would be most of the work.
        places.clear();
        if (!unique || entries.key().array()[entries.key().offset() + key.size()] != 0) {
          byte[] known = reader.find(wanted);
          places.add(known, 0, known.length);
        }
        more = apply(table, entries, key, places);
        update.put(wanted, Slice.of(places));
      }
    }
  }

  /**
   * Applies a key's changes, from the current one on, to its places. Returns whether changes of
   * other keys follow.
   */
  public static boolean apply(
      String table, ExternalSorter.EntryIterator changes, Buffer key, Buffer places)
      throws IOException {
    do {
      Slice change = changes.key();
      if (!key.holds(change.array(), change.offset(), keyLength(change.length()))) {
        return true;
      }
      int place = change.offset() + key.size() + 1;
      if (change.array()[place - 1] == 0) {
        remove(places, change.array(), place);
      } else if (places.size() < MOST_COPIES * Places.BYTES) {
        places.add(change.array(), place, Places.BYTES);
      } else {
        throw new SluiceException(
            ErrorCode.DUPLICATE_KEY,
            table
                + " has over 10,000 rows with one key. Remove the copies, or name a --key that"
                + " is unique.");
      }
    } while (changes.next());
    return false;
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
