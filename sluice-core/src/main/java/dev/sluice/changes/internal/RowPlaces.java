package dev.sluice.changes.internal;

import dev.sluice.changes.DeleteLookup;
import dev.sluice.internal.scan.FileRows.RowWork;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** Reads rows together with their files and positions, for whoever keeps an index of them. */
public final class RowPlaces {
  private RowPlaces() {}

  /** Starts on some rows that entered one file, or that left it. Any thread may call. */
  public interface FileWork {
    RowWork start(String location, boolean entered, ExternalSorter.EntryWriter out);
  }

  /**
   * Shows these columns of each row that is live at one end and not at the other, on the
   * workspace's threads.
   */
  public static void changed(
      Table table,
      Ends ends,
      Schema columns,
      Workspace workspace,
      ExternalSorter sorter,
      FileWork work)
      throws IOException {
    LiveRows live = liveRows(table, ends, workspace);
    live.forEachChange(
        columns,
        sorter,
        (task, left, entered, out) -> {
          live.files.read(task, columns, left, work.start(task.file().location(), false, out));
          live.files.read(task, columns, entered, work.start(task.file().location(), true, out));
        });
  }

  /** Does the same on this thread, for the files whose locations are wanted. */
  public static void changedIn(
      Table table,
      Ends ends,
      Schema columns,
      Workspace workspace,
      Predicate<String> wanted,
      BiFunction<String, Boolean, RowWork> work)
      throws IOException {
    LiveRows live = liveRows(table, ends, workspace);
    for (FileTask task : live.plan.tasks()) {
      String location = task.file().location();
      if (wanted.test(location)) {
        LiveRows.Change change = live.change(task, 0, task.file().rows());
        live.files.read(task, columns, change.left(), work.apply(location, false));
        live.files.read(task, columns, change.entered(), work.apply(location, true));
      }
    }
  }

  private static LiveRows liveRows(Table table, Ends ends, Workspace workspace) throws IOException {
    return new LiveRows(
        table,
        ChangePlan.of(table, table.schema(), List.of(), ends, DeleteLookup.OFF, workspace),
        workspace);
  }
}
