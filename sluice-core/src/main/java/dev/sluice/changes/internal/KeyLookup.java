package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.BitSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.PropertyUtil;

/**
 * Finds the rows of a window's last snapshot that have a key which the window would delete.
 *
 * <p>The plan holds the snapshot and the limit, but not the files: which of them matter is known
 * only from the deleted keys. A snapshot never changes, so every attempt finds the same rows.
 */
record KeyLookup(
    Table table,
    ChangePlan window,
    LakeFiles files,
    Workspace workspace,
    ChangePlan.KeyCheck keyCheck) {
  /** Sorts some rows of a file. */
  interface Found {
    void write(FileTask task, BitSet positions, ExternalSorter.EntryWriter out) throws IOException;
  }

  /** Returns whether any row was found. */
  boolean run(PlanSummary.Lookup lookup, DeletedKeys deleted, ExternalSorter sorter, Found found)
      throws IOException {
    Optional<ChangePlan> plan = deleted.isEmpty() ? Optional.empty() : plan(lookup, deleted);
    if (plan.isEmpty()) {
      return false;
    }
    DeadRows dead = DeadRows.find(plan.get(), files, workspace);
    workspace
        .progress()
        .stage("look up deletes", plan.get().summary().counts().addedRows(), Progress.Unit.ROWS);
    AtomicBoolean any = new AtomicBoolean();
    try (DeletedKeys.Rows rows = deleted.openRows()) {
      SortingWork.run(
          plan.get().tasks().iterator(),
          sorter,
          workspace.threads(),
          (task, out) -> {
            BitSet positions =
                rows.among(
                    files.open(
                        task, deleted.columns(), PositionedRows.among(dead.live(task, Side.TO))));
            if (!positions.isEmpty()) {
              any.set(true);
              found.write(task, positions, out);
            }
            workspace.progress().advance(task.file().rows());
          });
    }
    return any.get();
  }

  /** Empty if nothing needs to be read. */
  private Optional<ChangePlan> plan(PlanSummary.Lookup lookup, DeletedKeys deleted)
      throws IOException {
    Snapshot snapshot = table.snapshot(lookup.snapshotId());
    if (snapshot == null) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          "The snapshot %d, in which the window's deletes are looked up, has expired."
              .formatted(lookup.snapshotId()));
    }
    try (DeletedKeys.Bounds bounds = deleted.openBounds()) {
      long rows =
          PropertyUtil.propertyAsLong(
              requireNonNullElse(snapshot.summary(), Map.of()),
              SnapshotSummary.TOTAL_RECORDS_PROP,
              0);
      if (rows <= 0 || rows > lookup.mostRows()) {
        rows = countRows(snapshot, bounds, lookup.mostRows());
      }
      if (rows > lookup.mostRows() && !keyCheck.isUnique()) {
        throw new SluiceException(
            ErrorCode.WINDOW_REFUSED,
            String.format(
                Locale.ROOT,
                "The window deletes keys that other rows of the table may still have. The table's"
                    + " history does not prove the key unique, and looking would read over %,d"
                    + " rows. Use --look-up-deletes on to read them, or --look-up-deletes off if"
                    + " the table's writers keep the key unique.",
                lookup.mostRows()));
      }
      if (rows == 0 || rows > lookup.mostRows()) {
        return Optional.empty();
      }
      PlanStore store = new PlanStore(workspace.newDatabase());
      return Optional.of(
          new ChangePlan(
              new Planner(table, window.schema(), window.summary().key(), workspace)
                  .planSome(snapshot, bounds, store),
              store));
    } catch (NotFoundException e) {
      throw LakeFiles.gone(e);
    }
  }

  /** Stops once there are more than the most. */
  private long countRows(Snapshot snapshot, Planner.FileFilter wanted, long most)
      throws IOException {
    long rows = 0;
    for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
      try (ManifestReader<DataFile> entries =
          ManifestFiles.read(manifest, table.io(), table.specs())) {
        for (DataFile file : entries) {
          rows += wanted.test(file) ? Math.max(1, file.recordCount()) : 0;
          if (rows > most) {
            return rows;
          }
        }
      }
    }
    return rows;
  }
}
