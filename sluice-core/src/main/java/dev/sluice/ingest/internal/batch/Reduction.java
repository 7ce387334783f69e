package dev.sluice.ingest.internal.batch;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.schema.RowMapping;
import dev.sluice.ingest.internal.unchanged.EventRow;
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

/** Reduces a batch's events to one final action for each key, in the table's newest schema. */
record Reduction(IngestContext context, Batch batch, List<Destination> tables) {
  void run(PartitionedRows rows, Outcomes outcomes, PartialRows partial) throws IOException {
    KeyRange.forEach(
        "reduce",
        batch.events,
        context.threads(),
        key ->
            tables.get(TableNumbers.of(Slice.of(key, 0, key.length))).isKeyed()
                ? key.length - batch.numberBytes
                : key.length,
        () -> new Worker(rows.newWriter(), outcomes.newWriter(), partial));
    batch.events.closeAndCleanup();
  }

  private final class Worker implements KeyRange.Worker {
    private final PartitionedRows.Writer rows;
    private final Outcomes.Writer outcomes;
    private final PartialRows partial;
    private final Buffer group = new Buffer(0);
    private final Buffer key = new Buffer(0);
    private final Buffer entry = new Buffer(0);
    private final StoredRows stored = new StoredRows();
    private final Map<Integer, RowMapping> upgrades = new HashMap<>();
    private EventRow row = new EventRow();
    private EventRow next = new EventRow();
    private Destination table = tables.get(0);
    private State state = State.UNTOUCHED;

    Worker(PartitionedRows.Writer rows, Outcomes.Writer outcomes, PartialRows partial) {
      this.rows = rows;
      this.outcomes = outcomes;
      this.partial = partial;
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
      int schema = EventRow.schemaOf(entry);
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
            case LIVE -> stored.matches(entry, row.cells()) ? State.SAME : State.REPLACING;
            case REPLACING -> State.REPLACING;
          };
    }

    private void put(int schema) {
      RowMapping upgrade =
          upgrades.computeIfAbsent(
              schema,
              number ->
                  RowMapping.byId(
                      batch.parts.get(table.number()).schemas.get(number), table.schema()));
      next.read(entry, upgrade, table);
      if (!next.isWhole() && next.origin().size() == 0) {
        // After a delete the values are nowhere, which matters only if no later event brings them.
        if (state == State.LIVE) {
          next.inherit(row, table);
        } else if (state == State.UNTOUCHED) {
          next.origin().add(key);
        }
      }
      EventRow earlier = row;
      row = next;
      next = earlier;
      state = State.LIVE;
    }

    @Override
    public void endRange() throws IOException {
      boolean written = state == State.LIVE || state == State.REPLACING;
      if (state == State.DELETED) {
        outcomes.deleted(table, key);
      } else if (written && row.isWhole()) {
        rows.add(table, key, row.cells());
      } else if (written) {
        partial.add(table, key, row);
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
