package dev.sluice.changes.internal;

import dev.sluice.changes.DeleteLookup;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.scan.FileRows.RowWork;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** Reads rows together with their files and positions, for whoever keeps an index of them. */
public final class RowPlaces {
  private RowPlaces() {}

  /** Starts on the rows that entered one file, or that left it. Any thread may call. */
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
    Difference difference = Difference.of(table, ends, columns, workspace);
    SortingWork.run(
        difference.plan().tasks().iterator(),
        sorter,
        workspace.threads(),
        (task, out) ->
            difference.show(task, (location, entered) -> work.start(location, entered, out)));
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
    Difference difference = Difference.of(table, ends, columns, workspace);
    for (FileTask task : difference.plan().tasks()) {
      if (wanted.test(task.file().location())) {
        difference.show(task, work);
      }
    }
  }

  private record Difference(ChangePlan plan, LakeFiles files, DeadRows dead, Schema columns) {
    static Difference of(Table table, Ends ends, Schema columns, Workspace workspace)
        throws IOException {
      ChangePlan plan =
          ChangePlan.of(table, table.schema(), List.of(), ends, DeleteLookup.OFF, workspace);
      LakeFiles files = new LakeFiles(table.io(), plan.summary().nameMapping());
      return new Difference(plan, files, DeadRows.find(plan, files, workspace), columns);
    }

    void show(FileTask task, BiFunction<String, Boolean, RowWork> work) throws IOException {
      for (boolean entered : new boolean[] {false, true}) {
        BitSet rows = dead.live(task, entered ? Side.TO : Side.FROM);
        if (!rows.isEmpty()) {
          rows.andNot(dead.live(task, entered ? Side.FROM : Side.TO));
        }
        if (!rows.isEmpty()) {
          files
              .open(task, columns, PositionedRows.among(rows))
              .drain(work.apply(task.file().location(), entered));
        }
      }
    }
  }
}
