package dev.sluice.changes.internal;

import dev.sluice.Progress;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a plan's files are deleted, at either end of the window. Thread-safe.
 *
 * <p>All of an end's deletes count, old ones too. A row that was dead before the window must not be
 * reported as removed, because its key may be alive in a file that the window never reads.
 */
final class DeadRows {
  private final PositionDeletions positions;
  private @Nullable ExternalSorter equalityHits;

  private DeadRows(PositionDeletions positions) {
    this.positions = positions;
  }

  static DeadRows find(ChangePlan plan, LakeFiles files, Workspace workspace) throws IOException {
    DeadRows dead = new DeadRows(new PositionDeletions(plan, files, workspace));
    if (plan.summary().equalityColumns().isEmpty()) {
      return dead;
    }
    Map<List<Integer>, Long> oldest = new HashMap<>();
    for (FileTask task : plan.tasks()) {
      if (!task.reach().equality().isEmpty() && dead.relevant(task).from(0) != PositionedRows.END) {
        task.reach()
            .equality()
            .forEach(ids -> oldest.merge(ids, task.file().sequence(), Math::min));
      }
    }
    if (!oldest.isEmpty()) {
      workspace.progress().stage("equality deletes", 0, Progress.Unit.ROWS);
      ExternalSorter hits = workspace.newSorter();
      for (Map.Entry<List<Integer>, Long> columns : oldest.entrySet()) {
        new EqualityJoin(plan, files, workspace, columns.getKey())
            .run(dead::relevant, columns.getValue(), hits);
      }
      hits.sort();
      dead.equalityHits = hits;
    }
    return dead;
  }

  /** Where only positions have changed, only those rows can differ between the ends. */
  private PositionedRows.Wanted relevant(FileTask task) throws IOException {
    if (task.sides() != Side.BOTH || task.reach().equalityChanged()) {
      return PositionedRows.ALL;
    }
    BitSet changed = positions.at(task, Side.FROM);
    changed.xor(positions.at(task, Side.TO));
    return PositionedRows.among(changed);
  }

  /** The file's rows that are live at one side: none, if the file is not. */
  BitSet live(FileTask task, int side) throws IOException {
    if ((task.sides() & side) == 0) {
      return new BitSet();
    }
    BitSet rows = positions.at(task, side);
    if (equalityHits != null && !task.reach().equality().isEmpty()) {
      long first = SortKey.origin(task.number(), 0);
      try (ExternalSorter.EntryIterator hits = equalityHits.newIterator()) {
        for (boolean more = hits.seek(ByteBuffer.allocate(Long.BYTES).putLong(first).array());
            more;
            more = hits.next()) {
          Slice key = hits.key();
          long position = Bytes.readLongBig(key.array(), key.offset()) - first;
          if (position >= task.file().rows()) {
            break;
          } else if ((key.array()[key.offset() + Long.BYTES] & side) != 0) {
            rows.set((int) position);
          }
        }
      }
    }
    rows.flip(0, (int) task.file().rows());
    return rows;
  }
}
