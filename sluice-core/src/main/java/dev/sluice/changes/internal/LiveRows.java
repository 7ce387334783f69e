package dev.sluice.changes.internal;

import dev.sluice.Progress;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * Which rows of a plan's files are live, at either end of the window. Thread-safe.
 *
 * <p>All of an end's deletes count, old ones too. A row that was dead before the window must not be
 * reported as removed, because its key may be alive in a file that the window never reads.
 */
final class LiveRows {
  /** Fewer rows do not pay for reading their file's footer and deletes again. */
  private static final int LEAST_PART_ROWS = 1 << 16;

  final ChangePlan plan;
  final LakeFiles files;

  private final Workspace workspace;
  private final PositionDeletions positions;
  private final KeyJoin equality;

  /** The positions of some of a file's rows that are live at only one end. */
  record Change(BitSet left, BitSet entered) {}

  /** Takes a {@link Change}. */
  interface Changes {
    void write(FileTask task, BitSet left, BitSet entered, ExternalSorter.EntryWriter out)
        throws IOException;
  }

  /** A range of a file's rows. */
  private record Part(FileTask task, long from, long to) {}

  /** Sorts the deletes that do not name their data files. */
  LiveRows(Table table, ChangePlan plan, Workspace workspace) throws IOException {
    this.plan = plan;
    this.files = new LakeFiles(table.io(), plan.summary().nameMapping());
    this.workspace = workspace;
    this.positions = new PositionDeletions(plan, files, workspace);
    this.equality = new KeyJoin(plan, files, workspace);
    if (!plan.summary().equalityColumns().isEmpty()) {
      joinEqualityDeletes();
      equality.finish();
    }
  }

  private void joinEqualityDeletes() throws IOException {
    // For each set of columns, the lowest sequence number of a file with relevant rows.
    Map<List<Integer>, Long> oldest = new HashMap<>();
    for (FileTask task : plan.tasks()) {
      if (!task.reach().equality().isEmpty() && !relevant(task).isEmpty()) {
        task.reach()
            .equality()
            .forEach(ids -> oldest.merge(ids, task.file().sequence(), Math::min));
      }
    }
    if (!oldest.isEmpty()) {
      workspace.progress().stage("equality deletes", 0, Progress.Unit.ROWS);
    }
    for (Map.Entry<List<Integer>, Long> each : oldest.entrySet()) {
      List<Integer> ids = each.getKey();
      Schema columns = plan.equalityColumns(ids);
      Supplier<Stream<DeleteSource>> deletes =
          () ->
              plan.deletes(DeleteSource.Kind.EQUALITY, DeleteSource.Kind.KEYS)
                  .filter(delete -> delete.equalityIds().equals(ids))
                  .filter(delete -> delete.file().sequence() > each.getValue());
      equality.join(
          columns,
          deletes.get().mapToLong(delete -> delete.file().rows()).sum(),
          keys ->
              workspace.fill(
                  keys.sorter(),
                  deletes.get().iterator(),
                  (delete, out) ->
                      files
                          .open(delete, columns)
                          .drain(
                              keys.of(
                                  delete.file().scope(),
                                  delete.file().sequence(),
                                  delete.sides(),
                                  out))),
          task -> task.reach().equality().contains(ids) ? relevant(task) : new BitSet());
    }
  }

  /** Where only positions have changed, only those rows can differ between the ends. */
  private BitSet relevant(FileTask task) throws IOException {
    BitSet rows = new BitSet();
    if (task.readsWhole()) {
      rows.set(0, (int) task.file().rows());
    } else {
      rows.or(positions.at(task, Side.FROM));
      rows.xor(positions.at(task, Side.TO));
    }
    return rows;
  }

  /** The rows between two positions that are live at one side: none, if the file is not. */
  BitSet at(FileTask task, int side, long from, long to) throws IOException {
    BitSet rows = new BitSet();
    if ((task.sides() & side) != 0) {
      rows.set((int) from, (int) to);
      rows.andNot(positions.at(task, side));
      if (!task.reach().equality().isEmpty()) {
        rows.andNot(equality.hits(task, side));
      }
    }
    return rows;
  }

  Change change(FileTask task, long from, long to) throws IOException {
    BitSet before = at(task, Side.FROM, from, to);
    BitSet entered = at(task, Side.TO, from, to);
    BitSet left = (BitSet) before.clone();
    left.andNot(entered);
    entered.andNot(before);
    return new Change(left, entered);
  }

  /**
   * Has the workspace's threads write the changes of every file to a sorter. They share a file that
   * is much of the work, if these columns can be read from its middle.
   */
  void forEachChange(Schema columns, ExternalSorter sorter, Changes changes) throws IOException {
    long count = plan.tasks().size();
    workspace.fill(
        sorter,
        StreamSupport.stream(plan.tasks().spliterator(), false)
            .flatMap(task -> task.isDivisible(columns) ? divide(task, count) : parts(task, 1))
            .iterator(),
        (part, out) -> {
          Change change = change(part.task, part.from, part.to);
          changes.write(part.task, change.left, change.entered, out);
          workspace.progress().advance(part.task.readsWhole() ? part.to - part.from : 0);
        });
  }

  private Stream<Part> divide(FileTask task, long fileCount) {
    PlanSummary.Counts counts = plan.summary().counts();
    long rows = task.file().rows();
    double share =
        task.readsWhole()
            ? (double) rows / Math.max(1, counts.addedRows() + counts.rereadRows())
            : 1.0 / fileCount;
    long wanted = Math.round(2 * (workspace.threads() - 1) * share);
    return parts(task, Math.max(1, Math.min(wanted, rows / LEAST_PART_ROWS)));
  }

  private static Stream<Part> parts(FileTask task, long count) {
    long rows = task.file().rows();
    return LongStream.range(0, count)
        .mapToObj(i -> new Part(task, rows * i / count, rows * (i + 1) / count));
  }
}
