package dev.sluice.cdc;

import dev.sluice.SluiceException;
import dev.sluice.cdc.CaptureState.Phase;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.SchemaPolicy;
import java.sql.SQLException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Follows partitions that have come or gone, with no copy of their table. Once the log has passed
 * the change, the partition's rows get a {@link Recheck}.
 */
final class Slices<D extends Definition<D>> {
  private static final String REASON = "a partition was attached, detached, dropped or rewritten";

  private final Context<D> context;
  private final CapturedTables<D> tables;

  /** Where the log will have passed the coming or going of each slice that has not been read. */
  private final IdentityHashMap<Slice, Long> due = new IdentityHashMap<>();

  private final Set<Slice> read = Collections.newSetFromMap(new IdentityHashMap<>());

  Slices(Context<D> context, CapturedTables<D> tables) {
    this.context = context;
    this.tables = tables;
  }

  /** Why a table must be copied for its slices. */
  static Optional<String> obstacle(CapturedTable<?> table, IngestOptions options) {
    return table.phase() != Phase.LIVE || options.schemaChanges() == SchemaPolicy.FAIL
        ? Optional.of(REASON)
        : Optional.empty();
  }

  boolean isPending() {
    return tables.all().stream().anyMatch(table -> !table.slices.isEmpty());
  }

  /** Reads those that are due. Returns whether there were any. */
  boolean step() throws SQLException {
    boolean any = false;
    for (CapturedTable<D> table : tables.all()) {
      for (int i = 0; i < table.slices.size(); i++) {
        Slice slice = table.slices.get(i);
        if (!due.containsKey(slice) && !read.contains(slice)) {
          due.put(slice, context.endOfLog());
        }
        try {
          if (tables.reached() >= due.getOrDefault(slice, Long.MAX_VALUE) && read(table, slice)) {
            due.remove(slice);
            read.add(slice);
            any = true;
          }
        } catch (SluiceException e) {
          tables.setAside(table, e);
        }
      }
    }
    return any;
  }

  /** Returns false if the database cannot give the rows just now. */
  private boolean read(CapturedTable<D> table, Slice slice) throws SQLException {
    tables.store();
    Recheck<D> recheck = new Recheck<>(context, table);
    Reading reading = context.database().read(table.definition(), slice);
    if (reading == null) {
      return false;
    } else if (!(recheck.isKeyed()
        ? replace(recheck, slice, reading)
        : isEmpty(recheck, slice, reading))) {
      tables.copyAgain(table, REASON);
    }
    return true;
  }

  private boolean replace(Recheck<D> recheck, Slice slice, Reading reading) throws SQLException {
    return recheck.write(reading, row -> {})
        && scan(recheck, slice, row -> recheck.deleteUnlessWritten(recheck.keyOf(row)));
  }

  /** With no key, only a slice that is empty both in the source and in the lake can be followed. */
  private boolean isEmpty(Recheck<D> recheck, Slice slice, Reading reading) throws SQLException {
    AtomicBoolean empty = new AtomicBoolean(true);
    try (reading) {
      reading.forEach(
          row -> {
            empty.set(false);
            return false;
          });
    }
    return empty.get() && scan(recheck, slice, row -> empty.set(false)) && empty.get();
  }

  /** Gives the lake's rows of the slice. Returns false if they cannot be told. */
  private boolean scan(Recheck<D> recheck, Slice slice, Consumer<Recheck.Values> rows) {
    List<String> column = List.of(slice.column());
    Buffer cell = new Buffer(0);
    return recheck.scan(
        column,
        slice.filter(),
        row -> {
          row.select(column, cell);
          if (slice.holds(cell.array(), 0)) {
            rows.accept(row);
          }
        });
  }

  /** The log has passed everything that was read. */
  void settle() {
    if (!read.isEmpty() || !due.isEmpty()) {
      tables.all().forEach(table -> table.slices.removeIf(read::contains));
      read.clear();
      if (!isPending()) {
        due.clear();
      }
    }
  }
}
