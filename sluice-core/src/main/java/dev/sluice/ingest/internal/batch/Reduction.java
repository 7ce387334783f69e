package dev.sluice.ingest.internal.batch;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.schema.RowMapping;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reduces a batch's events to one final action for each key, in the table's newest schema. */
record Reduction(IngestContext context, Batch batch, List<Destination> tables) {
  void run(PartitionedRows rows, Outcomes outcomes, KeptValues kept) throws IOException {
    KeyRange.forEach(
        "reduce",
        batch.events,
        context.threads(),
        key ->
            tables.get(TableNumbers.of(Slice.of(key, 0, key.length))).isKeyed()
                ? key.length - batch.numberBytes
                : key.length,
        () -> new Worker(rows.newWriter(), outcomes.newWriter(), kept));
    batch.events.closeAndCleanup();
  }

  private final class Worker implements KeyRange.Worker {
    private final PartitionedRows.Writer rows;
    private final Outcomes.Writer outcomes;
    private final KeptValues kept;
    private final Buffer group = new Buffer(0);
    private final Buffer key = new Buffer(0);
    private final Buffer entry = new Buffer(0);
    private final Buffer origin = new Buffer(0);
    private final BitSet none = new BitSet();
    private final StoredRows stored = new StoredRows();
    private final Map<Integer, RowMapping> upgrades = new HashMap<>();
    private Buffer row = new Buffer(0);
    private Buffer next = new Buffer(0);
    private Destination table = tables.get(0);
    private State state = State.UNTOUCHED;

    /** The columns of the row whose values are still in the lake, under the origin's key. */
    private BitSet missing = none;

    Worker(PartitionedRows.Writer rows, Outcomes.Writer outcomes, KeptValues kept) {
      this.rows = rows;
      this.outcomes = outcomes;
      this.kept = kept;
    }

    @Override
    public void see(ExternalSorter.EntryIterator entries) throws IOException {
      Slice sorted = entries.key();
      int length = sorted.length() - batch.numberBytes;
      if (!table.isKeyed() || !group.holds(sorted.array(), sorted.offset(), length)) {
        endRange();
        group.set(sorted.array(), sorted.offset(), length);
        if (TableNumbers.of(sorted) != table.number()) {
          table = tables.get(TableNumbers.of(sorted));
          upgrades.clear();
        }
        key.set(
            sorted.array(),
            sorted.offset() + TableNumbers.BYTES,
            (table.isKeyed() ? length : sorted.length()) - TableNumbers.BYTES);
      }
      if (batch.numberOf(sorted) < batch.parts.get(table.number()).firstLiveEvent) {
        return;
      }
      Slice value = entries.value();
      if (value.length() == 0) {
        state = State.DELETED;
        return;
      }
      entry.set(value.array(), value.offset(), value.length());
      int schema = (int) Cells.number(entry.array(), 0);
      if (schema == StoredRows.IN_PLACE_OF_SCHEMA) {
        compare();
      } else {
        put(schema);
      }
    }

    /** A row that the table has comes after every event of its key. Of two, neither stays. */
    private void compare() {
      state =
          switch (state) {
            case UNTOUCHED, DELETED -> State.DELETED;
            case SAME -> State.REPLACING;
            case LIVE -> stored.matches(entry, row) ? State.SAME : State.REPLACING;
            case REPLACING -> State.REPLACING;
          };
    }

    private void put(int schema) {
      byte[] data = entry.array();
      int keptCell = Cells.end(data, 0);
      boolean whole = Cells.isNull(data, keptCell);
      int originCell = Cells.end(data, keptCell);
      int start = whole ? originCell : Cells.end(data, originCell);
      RowMapping upgrade =
          upgrades.computeIfAbsent(
              schema,
              number ->
                  RowMapping.byId(
                      batch.parts.get(table.number()).schemas.get(number), table.schema()));
      BitSet unchanged = whole ? none : upgraded(BitSet.valueOf(payload(keptCell)), upgrade);
      next.set(data, start, entry.size() - start);
      if (!upgrade.isIdentity()) {
        upgrade(upgrade, unchanged);
      }
      if (whole) {
        missing = none;
      } else {
        inherit(unchanged, payload(originCell));
      }
      Buffer earlier = row;
      row = next;
      next = earlier;
      state = State.LIVE;
    }

    private byte[] payload(int cell) {
      return Arrays.copyOfRange(
          entry.array(), Cells.payload(entry.array(), cell), Cells.end(entry.array(), cell));
    }

    private BitSet upgraded(BitSet columns, RowMapping upgrade) {
      BitSet now = new BitSet();
      for (int column = 0; column < table.schema().columns().size(); column++) {
        now.set(column, upgrade.sourceOf(column) >= 0 && columns.get(upgrade.sourceOf(column)));
      }
      return now;
    }

    private void upgrade(RowMapping upgrade, BitSet unchanged) {
      Buffer old = new Buffer(next.size());
      old.add(next);
      RowView view = upgrade.newView();
      view.view(old);
      next.clear();
      try {
        upgrade.add(view, unchanged, next);
      } catch (SluiceException e) {
        throw new SluiceException(
            ErrorCode.COMMIT_CONFLICT,
            "Another writer changed the columns of " + table.name() + " under a batch. Run again.",
            e);
      }
    }

    private void inherit(BitSet unchanged, byte[] oldKey) {
      if (oldKey.length > 0 || state != State.LIVE) {
        // With no origin the values are nowhere, which matters only if no later event brings them.
        origin.clear();
        if (oldKey.length > 0) {
          origin.add(oldKey, 0, oldKey.length);
        } else if (state == State.UNTOUCHED) {
          origin.add(key);
        }
        missing = unchanged;
        return;
      }
      RowView earlier = new RowView(table.schema().columns().size());
      earlier.view(row);
      next = KeptValues.merge(next, earlier, unchanged);
      unchanged.and(missing);
      missing = unchanged;
    }

    @Override
    public void endRange() throws IOException {
      boolean written = state == State.LIVE || state == State.REPLACING;
      if (state == State.DELETED) {
        outcomes.deleted(table, key);
      } else if (written && missing.isEmpty()) {
        rows.add(table, key, row);
      } else if (written) {
        kept.add(table, origin, key, missing, row);
      }
      state = State.UNTOUCHED;
      group.clear();
    }

    @Override
    public void close() throws IOException {
      try (rows) {
        outcomes.close();
      }
    }
  }

  private enum State {
    UNTOUCHED,
    LIVE,
    DELETED,
    /** The table has just this row already. */
    SAME,
    /** The table has another row with this key, or several. */
    REPLACING
  }
}
