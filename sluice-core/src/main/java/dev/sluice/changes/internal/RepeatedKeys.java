package dev.sluice.changes.internal;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** Looks for a key that two of the rows of a plan's added files share, by sorting their keys. */
public final class RepeatedKeys {
  private RepeatedKeys() {}

  /** The first such key, as a message shows it. */
  public static Optional<String> find(Table table, ChangePlan plan, Workspace workspace)
      throws IOException {
    List<Integer> key = plan.summary().key();
    Schema columns = KeyColumns.select(plan.schema(), key);
    LakeFiles files = new LakeFiles(table.io(), plan.summary().nameMapping());
    DeadRows dead = DeadRows.find(plan, files, workspace);
    Progress progress = workspace.progress();
    progress.stage("check keys", plan.summary().counts().addedRows(), Progress.Unit.ROWS);
    try (Closer closer = new Closer()) {
      ExternalSorter sorter = workspace.newSorter();
      closer.add(sorter::closeAndCleanup);
      SortingWork.run(
          plan.tasks().iterator(),
          sorter,
          workspace.threads(),
          (task, out) -> {
            BitSet live = dead.live(task, Side.TO);
            if (!live.isEmpty()) {
              stage(files.open(task, columns, PositionedRows.among(live)), task.number(), out);
            }
            progress.advance(task.file().rows());
          });
      sorter.sort();
      return firstRepeated(sorter, key.size()).map(row -> RowText.identify(columns, key, row));
    }
  }

  private static void stage(FileRows keys, long file, ExternalSorter.EntryWriter out)
      throws IOException {
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    keys.drain(
        (row, position) -> {
          value.clear();
          row.addCells(value);
          sortKey.of(value).put(out, 0, SortKey.origin(file, position), value);
        });
  }

  private static Optional<RowView> firstRepeated(ExternalSorter sorter, int columns)
      throws IOException {
    Buffer last = new Buffer(0);
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
      while (entries.next()) {
        if (SortKey.isIn(entries.key(), last)) {
          Slice value = entries.value();
          last.set(value.array(), value.offset(), value.length());
          RowView row = new RowView(columns);
          row.view(last);
          return Optional.of(row);
        }
        SortKey.copyGroup(entries.key(), last);
      }
    }
    return Optional.empty();
  }

  /** The refusal of a window that has the key twice. */
  public static SluiceException refusal(String key) {
    return new SluiceException(
        ErrorCode.DUPLICATE_KEY,
        "The table has two rows with the key %s, so there is no one row to send for it. Remove one of them, or name a --key that is unique. If the refusal stays, run with --full-reload."
            .formatted(key));
  }
}
