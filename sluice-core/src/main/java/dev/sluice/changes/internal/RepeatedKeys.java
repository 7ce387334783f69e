package dev.sluice.changes.internal;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * The keys that several rows share.
 *
 * @param first those that sort first, up to a limit
 */
public record RepeatedKeys(long count, List<Repeat> first) {
  /** The value of one of a key's entries, and how many it has. */
  public record Repeat(Buffer value, long rows) {}

  /** Finds the groups that have more than one entry. */
  public static RepeatedKeys among(Groups keys, int limit) throws IOException {
    List<RepeatedKeys> ranges = keys.inRanges(range -> in(range, limit));
    return new RepeatedKeys(
        ranges.stream().mapToLong(RepeatedKeys::count).sum(),
        ranges.stream().flatMap(range -> range.first.stream()).limit(limit).toList());
  }

  private static RepeatedKeys in(Groups.Reader range, int limit) throws IOException {
    List<Repeat> first = new ArrayList<>();
    long count = 0;
    Buffer last = new Buffer(0);
    Groups.Entries keep =
        (kind, number, entry) -> {
          Slice value = entry.value();
          last.set(value.array(), value.offset(), value.length());
        };
    for (long rows = range.next(keep); rows > 0; rows = range.next(keep)) {
      if (rows > 1 && count++ < limit) {
        first.add(new Repeat(Buffer.of(last.toByteArray()), rows));
      }
    }
    return new RepeatedKeys(count, first);
  }

  /** The first key that two rows of a plan's added files share, as a message shows it. */
  public static Optional<String> find(Table table, ChangePlan plan, Workspace workspace)
      throws IOException {
    List<Integer> key = plan.summary().key();
    Schema columns = KeyColumns.select(plan.schema(), key);
    LiveRows live = new LiveRows(table, plan, workspace);
    workspace
        .progress()
        .stage("check keys", plan.summary().counts().addedRows(), Progress.Unit.ROWS);
    Groups keys = new Groups(workspace);
    try (Closeable cleanup = keys.sorter()::closeAndCleanup) {
      live.forEachChange(
          columns,
          keys.sorter(),
          (task, left, entered, out) -> live.files.read(task, columns, entered, stage(task, out)));
      return among(keys, 1).first.stream()
          .findFirst()
          .map(repeat -> RowText.identify(columns, key, RowView.of(key.size(), repeat.value)));
    }
  }

  private static FileRows.RowWork stage(FileTask task, ExternalSorter.EntryWriter out) {
    SortKey sortKey = new SortKey();
    Buffer value = new Buffer(0);
    return (row, position) -> {
      value.clear();
      row.addCells(value);
      sortKey.of(value).put(out, 0, SortKey.origin(task.number(), position), value);
    };
  }

  /** The refusal of a window that has the key twice. */
  public static SluiceException refusal(String key) {
    return new SluiceException(
        ErrorCode.DUPLICATE_KEY,
        "The table has two rows with the key %s, so there is no one row to send for it. Remove one of them, or name a --key that is unique. If the refusal stays, run with --full-reload."
            .formatted(key));
  }
}
