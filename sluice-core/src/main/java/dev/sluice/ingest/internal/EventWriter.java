package dev.sluice.ingest.internal;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.internal.io.Buffer;
import java.io.IOException;
import java.util.BitSet;
import java.util.Set;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Checks one source table's events, and adds them to the batch that is filling. */
final class EventWriter implements CellWriter {
  private final Intake intake;
  private final SourceTable source;
  private final ByteSize longestRow;
  private final Buffer key;
  private final Buffer oldKey;
  private final Buffer row;
  private final Buffer cells;
  private final Buffer oldCells;
  private @Nullable OpenTable opened;
  private @Nullable Binding binding;

  private interface Event {
    void apply(OpenTable table, Binding binding) throws IOException;
  }

  /**
   * One set serves all of an ingestion's writers, since each grows to the largest row that it has
   * held.
   */
  record Scratch(Buffer key, Buffer oldKey, Buffer row, Buffer cells, Buffer oldCells) {
    Scratch() {
      this(new Buffer(0), new Buffer(0), new Buffer(0), new Buffer(0), new Buffer(0));
    }
  }

  EventWriter(Intake intake, SourceTable source, Scratch scratch, ByteSize longestRow) {
    this.longestRow = longestRow;
    this.key = scratch.key();
    this.oldKey = scratch.oldKey();
    this.row = scratch.row();
    this.cells = scratch.cells();
    this.oldCells = scratch.oldCells();

    this.intake = intake;
    this.source = source;
  }

  @Override
  public void insert(@Nullable Position position, Record record) {
    take(
        position,
        true,
        (table, bound) -> {
          bound.encode(record, column -> true, cells);
          put(table, bound, null, cells, Set.of());
        });
  }

  @Override
  public void update(
      @Nullable Position position, @Nullable Record before, Record after, Set<Integer> unchanged) {
    take(
        position,
        true,
        (table, bound) -> {
          checkKeyed(bound, "an update");
          if (before != null) {
            bound.encode(before, bound::isKey, oldCells);
          }
          bound.encode(after, column -> !unchanged.contains(column), cells);
          put(table, bound, before == null ? null : oldCells, cells, unchanged);
        });
  }

  @Override
  public void delete(@Nullable Position position, Record record) {
    take(
        position,
        false,
        (table, bound) -> {
          bound.encode(record, bound::isKey, cells);
          remove(table, bound, cells);
        });
  }

  @Override
  public void insertCells(@Nullable Position position, Buffer after) {
    take(position, true, (table, bound) -> put(table, bound, null, after, Set.of()));
  }

  @Override
  public void updateCells(
      @Nullable Position position, @Nullable Buffer before, Buffer after, Set<Integer> unchanged) {
    take(
        position,
        true,
        (table, bound) -> {
          checkKeyed(bound, "an update");
          put(table, bound, before, after, unchanged);
        });
  }

  @Override
  public void deleteCells(@Nullable Position position, Buffer before) {
    take(position, false, (table, bound) -> remove(table, bound, before));
  }

  @Override
  public boolean haveSameKey(Buffer first, Buffer second) {
    Binding bound = binding != null ? binding : intake.bound(source);
    try {
      setKey(key, bound, first);
      setKey(oldKey, bound, second);
      return key.holds(oldKey.array(), 0, oldKey.size());
    } catch (SluiceException badKey) {
      return false;
    }
  }

  private void take(@Nullable Position position, boolean leavesRow, Event event) {
    boolean interrupted = intake.interrupts.hold();
    try {
      if (intake.isSaved(position)) {
        return;
      }
      OpenTable table = opened != null ? opened : intake.open(source.name(), false);
      opened = table;
      if (intake.isReplayed(table, position)) {
        return;
      }
      // Where the order of changes counts, coming back to earlier columns is a change too.
      if (binding == null
          || binding.schema != table.schema()
          || !binding.key.equals(table.shape().key())
          || (source.columns() == SourceTable.Columns.ORDERED && table.current != binding)) {
        binding = table.bind(source, intake);
      }
      table.current = binding;
      row.clear();
      event.apply(table, binding);
      table.applied(position, leavesRow);
      intake.took(table, position, key.size() + row.size(), interrupted);
    } catch (IOException | RuntimeException e) {
      throw intake.failed(e);
    } finally {
      intake.interrupts.release(interrupted);
    }
  }

  /** Leaves the row in the binding's view. */
  private static void setKey(Buffer out, Binding bound, Buffer cells) {
    out.clear();
    bound.view(cells);
    bound.addKey(out);
  }

  private void checkKeyed(Binding bound, String event) {
    if (bound.key.isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_ROW,
          "it is %s, and %2$s has no key, so it only takes new rows. Name a key with --key %2$s=COLUMNS, or leave the table out"
              .formatted(event, source.name()));
    }
  }

  private void remove(OpenTable table, Binding bound, Buffer before) throws IOException {
    checkKeyed(bound, "a delete");
    setKey(key, bound, before);
    intake.batch().delete(table, key);
  }

  private void put(
      OpenTable table, Binding bound, @Nullable Buffer before, Buffer after, Set<Integer> unchanged)
      throws IOException {
    if (after.size() > longestRow.bytes()) {
      throw new SluiceException(
          ErrorCode.BAD_ROW,
          "its row is over " + longestRow + ". Raise --max-row-size, or leave its table out");
    }
    BitSet kept = bound.columnsOf(unchanged);
    setKey(key, bound, after);
    bound.addRow(after, kept, row);
    oldKey.clear();
    if (before != null) {
      bound.view(before);
      if (bound.hasKey()) {
        bound.addKey(oldKey);
      }
    }
    boolean moves = oldKey.size() > 0 && !oldKey.holds(key.array(), 0, key.size());
    // Values are looked for under another key only in the lake, so it must have them by then.
    if (moves && !kept.isEmpty() && intake.batch().mayHaveWritten(table, oldKey)) {
      intake.cut();
    }
    if (moves) {
      intake.batch().delete(table, oldKey);
    } else {
      oldKey.clear();
    }
    intake.batch().put(table, bound.schema, key, row, kept, oldKey);
  }
}
