package dev.sluice.changes.internal;

import dev.sluice.changes.DeleteLookup;
import dev.sluice.internal.row.RowView;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;

/** Reads rows together with their files and positions, for whoever keeps an index of them. */
public final class RowPlaces {
  private RowPlaces() {}

  /** What is done with each row of one file. */
  public interface RowWork {
    void run(RowView row, long position) throws IOException;
  }

  /** Starts on the rows that entered one file, or that left it. Any thread may call. */
  public interface FileWork {
    RowWork start(String location, boolean entered, ExternalSorter.EntryWriter out);
  }

  /** Shows these columns of each row that is live at one end and not at the other. */
  public static void changed(
      Table table,
      Ends ends,
      Schema columns,
      Workspace workspace,
      ExternalSorter sorter,
      FileWork work)
      throws IOException {
    PlanStore store = new PlanStore(workspace.newDatabase());
    ChangePlan plan =
        new ChangePlan(
            new Planner(table, table.schema(), List.of(), workspace)
                .plan(ends, DeleteLookup.OFF, store),
            store);
    LakeFiles files = new LakeFiles(table.io(), plan.summary().nameMapping());
    DeadRows dead = DeadRows.find(plan, files, workspace);
    SortingWork.run(
        plan.tasks().iterator(),
        sorter,
        workspace.threads(),
        (task, out) -> {
          for (boolean entered : new boolean[] {false, true}) {
            BitSet rows = dead.live(task, entered ? Side.TO : Side.FROM);
            if (!rows.isEmpty()) {
              rows.andNot(dead.live(task, entered ? Side.FROM : Side.TO));
            }
            if (!rows.isEmpty()) {
              files
                  .open(task, columns, DeadRows.among(rows))
                  .drain(work.start(task.file().location(), entered, out)::run);
            }
          }
        });
  }

  /** Shows the rows at these positions of one file, whether or not they are deleted. */
  public static void read(
      Table table, FileScanTask file, Schema columns, BitSet positions, RowWork work)
      throws IOException {
    FileTask task =
        new FileTask(
            0,
            StoredFile.of(file.file(), file.spec()),
            Side.TO,
            FileTask.constantsOf(file.file(), file.spec(), columns),
            List.of(),
            FileTask.Reach.NONE);
    new LakeFiles(table.io(), table.properties().get(TableProperties.DEFAULT_NAME_MAPPING))
        .open(task, columns, DeadRows.among(positions))
        .drain(work::run);
  }
}
