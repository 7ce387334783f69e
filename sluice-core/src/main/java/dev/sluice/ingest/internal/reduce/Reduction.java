package dev.sluice.ingest.internal.reduce;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.index.TableIndex;
import dev.sluice.ingest.internal.schema.RowMapping;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reduces each key's versions to one row in the table's newest schema, or to a delete. Threads take
 * ranges of keys.
 *
 * <p>An entry's key is a table's number, the row's key, and a version that sorts the newest first.
 * Its value is an {@link Action}. A row that lacks unchanged values takes them from one version
 * after another, until it is whole or reaches one that is in a file. A change of key leads on to
 * the versions of the old key.
 */
public record Reduction(ExternalSorter versions, int versionBytes, List<Input> tables) {
  /** A seek reads every run again, and keys that change together often lie close. */
  private static final int STEPS_BEFORE_SEEKING = 256;

  /**
   * One table's versions.
   *
   * @param schemas by their numbers in an {@link EventRow}
   * @param isLive whether the entry with this key came after the last truncation
   * @param compares whether a key's versions may end with {@link Action#COMPARE}
   * @param index knows the rows from before all the versions; null if those are gone or not needed
   */
  public record Input(
      Destination table,
      IntFunction<Schema> schemas,
      Predicate<Slice> isLive,
      boolean compares,
      @Nullable TableIndex index) {}

  /** Uses the versions up. Rows that need values from files are left with the last argument. */
  public void run(int threads, PartitionedRows rows, Outcomes outcomes, UnchangedValues unchanged)
      throws IOException {
    KeyRange.forEach(
        "reduce",
        versions,
        threads,
        key -> groupLength(Slice.of(key, 0, key.length)),
        () -> new Worker(rows.newWriter(), outcomes.newWriter(), unchanged.new Writer()));
    versions.closeAndCleanup();
  }

  /** What an entry shares with the other versions of its row. Without a key there are none. */
  private int groupLength(Slice entry) {
    return entry.length()
        - (tables.get(TableNumbers.of(entry)).table().isKeyed() ? versionBytes : 0);
  }

  private final class Worker implements KeyRange.Worker {
    private final PartitionedRows.Writer rows;
    private final Outcomes.Writer outcomes;
    private final UnchangedValues.Writer unchanged;
    private final Map<Integer, RowMapping> upgrades = new HashMap<>();
    private final RowDigest digest = new RowDigest();
    private final EventRow row = new EventRow();
    private final EventRow earlier = new EventRow();
    private final Buffer key = new Buffer(0);
    private Input input = tables.get(0);
    private @Nullable Cursor oldKeys;

    Worker(
        PartitionedRows.Writer rows, Outcomes.Writer outcomes, UnchangedValues.Writer unchanged) {
      this.rows = rows;
      this.outcomes = outcomes;
      this.unchanged = unchanged;
    }

    @Override
    public void run(KeyRange range, ExternalSorter.EntryIterator entries) throws IOException {
      Cursor version = new Cursor(entries);
      for (version.more = range.first(entries); version.more && range.reaches(entries.key()); ) {
        if (TableNumbers.of(entries.key()) != input.table().number()) {
          input = tables.get(TableNumbers.of(entries.key()));
          upgrades.clear();
        }
        version.startGroup();
        key.set(
            version.group.array(), TableNumbers.BYTES, version.group.size() - TableNumbers.BYTES);
        reduce(version);
      }
    }

    /** Takes the cursor from a key's newest version to the next key's. */
    private void reduce(Cursor version) throws IOException {
      Action last = version.action();
      boolean whole = last == Action.UPDATE && complete(version);
      int stored = 0;
      boolean same = false;
      for (; version.isInGroup(); version.next()) {
        if (input.compares() && version.action() == Action.COMPARE) {
          // Of two rows that the table has with one key, neither stays.
          Slice value = version.entries.value();
          same =
              ++stored == 1
                  && whole
                  && digest.of(row.cells()).holds(value.array(), value.offset(), value.length());
        }
      }
      if (whole && !same) {
        rows.add(input.table(), Slice.of(key), Slice.of(row.cells()));
      } else if (last == Action.DELETE
          || last == Action.MOVE
          || (last != Action.UPDATE && stored > 0)) {
        outcomes.deleted(input.table(), key);
      }
    }

    /**
     * Follows the versions back from a key's newest. Returns false if the row must wait for a file.
     */
    private boolean complete(Cursor newest) throws IOException {
      Cursor version = newest;
      read(version, row);
      while (!row.isWhole()) {
        boolean found;
        if (row.origin().size() > 0) {
          byte[] update = version.entries.key().toByteArray();
          Buffer move = new Buffer(0);
          TableNumbers.add(move, input.table().number());
          move.add(row.origin());
          oldKeys = oldKeys != null ? oldKeys : new Cursor(versions.newIterator());
          version = oldKeys;
          // A change of key that is delivered twice has moved the row already.
          found = version.toRowBefore(move.toByteArray()) || version.toRowBefore(update);
        } else {
          found = version.toEarlierRow();
        }
        if (!found) {
          throw row.nowhere(input.table());
        } else if (version.places != null) {
          unchanged.add(input.table(), key, row, version.places);
          return false;
        }
        read(version, earlier);
        row.inherit(earlier, input.table());
      }
      return true;
    }

    private void read(Cursor version, EventRow into) throws IOException {
      Slice stored = Action.detail(version.entries.value());
      RowMapping upgrade = upgrades.get(EventRow.schemaOf(stored));
      if (upgrade == null) {
        upgrade =
            RowMapping.byId(
                input.schemas().apply(EventRow.schemaOf(stored)), input.table().schema());
        upgrades.put(EventRow.schemaOf(stored), upgrade);
      }
      into.read(stored, upgrade, input.table());
    }

    @Override
    public void close() throws IOException {
      try (rows;
          outcomes;
          unchanged) {
        if (oldKeys != null) {
          oldKeys.entries.close();
        }
      }
    }

    /** A position among the sorted versions. */
    private final class Cursor {
      final ExternalSorter.EntryIterator entries;
      final Buffer group = new Buffer(0);
      boolean more;

      /** Where the row that was last moved to is, unless it is the current entry's. */
      byte @Nullable [] places;

      Cursor(ExternalSorter.EntryIterator entries) {
        this.entries = entries;
      }

      void next() throws IOException {
        more = entries.next();
      }

      /** Null for a version that was truncated away. */
      @Nullable Action action() throws IOException {
        return input.isLive().test(entries.key()) ? Action.of(entries.value()) : null;
      }

      void startGroup() {
        Slice entry = entries.key();
        group.set(entry.array(), entry.offset(), groupLength(entry));
      }

      /** No key is the start of another. */
      boolean isInGroup() {
        if (!more) {
          return false;
        }
        Slice entry = entries.key();
        return group.holds(entry.array(), entry.offset(), Math.min(entry.length(), group.size()));
      }

      /** Moves on, and tells whether the key had a row before the version that it was at. */
      boolean toEarlierRow() throws IOException {
        next();
        if (isInGroup()) {
          Action action = action();
          places = action == Action.WRITE ? Action.detail(entries.value()).toByteArray() : null;
          return action == Action.WRITE || action == Action.UPDATE;
        }
        TableIndex index = input.index();
        places = index == null ? null : index.find(Slice.of(group).after(TableNumbers.BYTES));
        return places != null && places.length > 0;
      }

      /** Does the same from the entry with this key. */
      boolean toRowBefore(byte[] entry) throws IOException {
        for (int steps = 0;
            more && steps < STEPS_BEFORE_SEEKING && entries.key().compareTo(entry) < 0;
            steps++) {
          next();
        }
        if (!more || entries.key().compareTo(entry) != 0) {
          more = entries.seek(entry);
        }
        if (!more || entries.key().compareTo(entry) != 0) {
          throw new SluiceException(
              ErrorCode.SPILL_DAMAGED,
              "The events that wait for "
                  + input.table().name()
                  + " lack a change of key. Run again, and on Flink start the job without state.");
        }
        startGroup();
        return toEarlierRow();
      }
    }
  }
}
