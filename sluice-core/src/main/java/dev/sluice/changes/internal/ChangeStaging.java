package dev.sluice.changes.internal;

import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** Sorts the rows that left a table together with those that entered it. */
final class ChangeStaging {
  private static final int OUT = 0;
  private static final int KEY_OUT = 1;

  /** A key that an equality delete has removed from every earlier file. */
  private static final int KEY_GONE = 2;

  private static final int IN = 3;

  private final ChangePlan plan;
  private final LakeFiles files;
  private final DeadRows dead;
  private final Workspace workspace;
  private final Schema schema;
  private final List<Integer> key;
  private final int[] keyColumns;
  private final Schema keySchema;

  ChangeStaging(ChangePlan plan, LakeFiles files, DeadRows dead, Workspace workspace) {
    this.plan = plan;
    this.files = files;
    this.dead = dead;
    this.workspace = workspace;
    this.schema = plan.schema();
    this.key = plan.summary().key();
    this.keyColumns = KeyColumns.positions(schema, key);
    this.keySchema = KeyColumns.select(schema, key);
  }

  ChangeSource run(Table table, ChangePlan.KeyCheck keyCheck) throws IOException {
    PlanSummary.Counts counts = plan.summary().counts();
    workspace
        .progress()
        .stage("compare", counts.addedRows() + counts.rereadRows(), Progress.Unit.ROWS);
    DiskSorter sorter = workspace.newSorter();
    SortingWork.run(plan.tasks().iterator(), sorter, workspace.threads(), this::stage);
    AtomicLong number = new AtomicLong(plan.tasks().size());
    SortingWork.run(
        plan.deletes(DeleteSource.Kind.KEYS).iterator(),
        sorter,
        workspace.threads(),
        (delete, out) ->
            stageKeys(
                files.open(delete, keySchema),
                inPartition(delete),
                KEY_GONE,
                number.getAndIncrement(),
                out));
    sorter.sort();
    ChangeSource changes =
        new SortedChanges(schema, key, sorter, key.isEmpty() ? ByRow::new : ByKey::new, workspace);
    PlanSummary.Lookup lookup = plan.summary().lookup();
    if (lookup == null || changes.deletes() == 0) {
      return changes;
    }

    // A row that still has a deleted key is sorted in as if it had entered.
    DeletedKeys deleted =
        new DeletedKeys(keySchema, workspace, each -> forEachDoubtfulDelete(sorter, each));
    DiskSorter mended = workspace.newSorter();
    if (!new KeyLookup(table, plan, files, workspace, keyCheck)
        .run(lookup, deleted, mended, (task, rows, out) -> stageRows(task, rows, IN, out))) {
      return changes;
    }
    copy(sorter, mended);
    mended.sort();
    return new SortedChanges(schema, key, mended, ByKey::new, workspace);
  }

  /**
   * A key's last entry has its highest kind, which tells whether it entered or is certainly gone.
   */
  private void forEachDoubtfulDelete(ExternalSorter sorter, DeletedKeys.Collector each)
      throws IOException {
    Buffer group = new Buffer(0);
    Buffer last = new Buffer(0);
    RowView row = new RowView(schema.columns().size());
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      for (boolean more = entries.next(); more; ) {
        Slice at = entries.key();
        SortKey.copyGroup(at, group);
        boolean doubtful = SortKey.kind(at) < KEY_GONE;
        if (doubtful) {
          Slice value = entries.value();
          last.set(value.array(), value.offset(), value.length());
        }
        more = entries.next();
        if (doubtful && !(more && SortKey.isIn(entries.key(), group))) {
          row.view(last);
          each.add(row, keyColumns);
        }
      }
    }
  }

  private static void copy(ExternalSorter from, ExternalSorter to) throws IOException {
    try (ExternalSorter.EntryIterator entries = from.newIterator();
        ExternalSorter.EntryWriter out = to.newWriter()) {
      while (entries.next()) {
        Slice key = entries.key();
        Slice value = entries.value();
        out.put(
            key.array(), key.offset(), key.length(), value.array(), value.offset(), value.length());
      }
    }
  }

  /** A delete file may list a key of another partition, where it has no effect. */
  private Predicate<RowView> inPartition(DeleteSource delete) {
    return delete.partition().stream()
        .map(value -> value.matcher(keySchema))
        .reduce(row -> true, Predicate::and);
  }

  private void stage(FileTask task, ExternalSorter.EntryWriter out) throws IOException {
    BitSet before = dead.live(task, Side.FROM);
    BitSet entered = dead.live(task, Side.TO);
    BitSet left = (BitSet) before.clone();
    left.andNot(entered);
    entered.andNot(before);
    // A removed file's rows may have been carried over, and only their values can show that.
    boolean mayBeCarriedOver =
        task.sides() == Side.FROM && plan.summary().counts().addedFiles() > 0;
    if (!mayBeCarriedOver && !key.isEmpty() && !left.isEmpty()) {
      stageKeys(
          files.open(task, keySchema, PositionedRows.among(left)),
          row -> true,
          KEY_OUT,
          task.number(),
          out);
    } else {
      stageRows(task, left, OUT, out);
    }
    stageRows(task, entered, IN, out);
    workspace
        .progress()
        .advance(
            task.sides() != Side.BOTH || task.reach().equalityChanged() ? task.file().rows() : 0);
  }

  private void stageRows(FileTask task, BitSet positions, int kind, ExternalSorter.EntryWriter out)
      throws IOException {
    if (positions.isEmpty()) {
      return;
    }
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    files
        .open(task, schema, PositionedRows.among(positions))
        .drain(
            (row, position) -> {
              value.clear();
              row.addCells(value);
              (key.isEmpty() ? sortKey.of(row) : sortKey.of(row, keyColumns))
                  .put(out, kind, SortKey.origin(task.number(), position), value);
            });
  }

  private void stageKeys(
      FileRows keys,
      Predicate<RowView> counts,
      int kind,
      long number,
      ExternalSorter.EntryWriter out)
      throws IOException {
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    RowView whole = new RowView(schema.columns().size());
    keys.drain(
        (row, position) -> {
          if (!counts.test(row)) {
            return;
          }
          for (int part = 0; part < keyColumns.length; part++) {
            whole.setData(keyColumns[part], row.data(part));
            whole.setCell(keyColumns[part], row.cell(part));
          }
          value.clear();
          whole.addCells(value);
          sortKey.of(row).put(out, kind, SortKey.origin(number, position), value);
        });
  }

  /**
   * A key that entered is upserted, unless the very same row left. One that only left is deleted.
   */
  private final class ByKey extends Netting {
    private int left;
    private boolean unchanged;

    @Override
    void begin() {
      left = 0;
      delete = true;
      unchanged = false;
    }

    @Override
    void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException {
      if (kind == IN) {
        if (!delete) {
          throw duplicate();
        }
        Slice value = entry.value();
        unchanged = left == 1 && row.holds(value.array(), value.offset(), value.length());
        delete = false;
      } else {
        // A key alone says nothing of the values that the target has.
        left += kind == OUT ? 1 : 2;
      }
      take(entry);
    }

    @Override
    long end() {
      return unchanged ? 0 : 1;
    }

    private SluiceException duplicate() {
      RowView view = new RowView(schema.columns().size());
      view.view(row);
      return RepeatedKeys.refusal(RowText.identify(schema, key, view));
    }
  }

  /** Equal rows cancel one for one. */
  private static final class ByRow extends Netting {
    private long gained;

    @Override
    void begin() {
      gained = 0;
    }

    @Override
    void see(int kind, long number, ExternalSorter.EntryIterator entry) throws IOException {
      gained += kind == IN ? 1 : -1;
      take(entry);
    }

    @Override
    long end() {
      delete = gained < 0;
      return Math.abs(gained);
    }
  }
}
