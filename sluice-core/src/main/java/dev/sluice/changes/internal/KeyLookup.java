package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.BitSet;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a window's last snapshot that have a key which the window would delete.
 *
 * <p>The plan holds the snapshot and the limit, but not the files: which of them matter is known
 * only from the deleted keys. A snapshot never changes, so every attempt finds the same rows.
 */
record KeyLookup(
    Table table, ChangePlan window, Workspace workspace, ChangePlan.KeyCheck keyCheck) {

  /** Shows the deleted keys on the workspace's threads, each with a writer of the sorter. */
  interface Deleted {
    void show(ExternalSorter sorter, Function<ExternalSorter.EntryWriter, FileRows.RowWork> work)
        throws IOException;
  }

  /**
   * Shows the rows as ones that entered. Returns whether there are any.
   *
   * @param most there are no more deleted keys than this
   */
  boolean run(
      PlanSummary.Lookup lookup,
      Deleted deleted,
      long most,
      ExternalSorter sorter,
      LiveRows.Changes found)
      throws IOException {
    Schema columns = KeyColumns.select(window.schema(), window.summary().key());
    KeyValues values = new KeyValues(columns, workspace);
    deleted.show(values.sorter, out -> (key, position) -> values.add(key, out));
    values.sorter.sort();
    ChangePlan plan;
    try (ExternalSorter.EntryIterator entries = values.sorter.newIterator()) {
      plan = entries.next() ? plan(lookup, file -> values.mayBeIn(file, entries)) : null;
    } catch (NotFoundException e) {
      throw LakeFiles.gone(e);
    }
    if (plan == null) {
      return false;
    }
    LiveRows live = new LiveRows(table, plan, workspace);
    Progress progress = workspace.progress();
    progress.stage("look up deletes", plan.summary().counts().addedRows(), Progress.Unit.ROWS);
    KeyJoin join = new KeyJoin(plan, live.files, workspace);
    join.join(
        columns,
        most,
        keys ->
            deleted.show(
                keys.sorter(), out -> keys.of(StoredFile.GLOBAL, Long.MAX_VALUE, Side.TO, out)),
        task -> {
          progress.advance(task.file().rows());
          return live.at(task, Side.TO, 0, task.file().rows());
        });
    if (!join.finish()) {
      return false;
    }
    workspace.fill(
        sorter,
        plan.tasks().iterator(),
        (task, out) -> found.write(task, new BitSet(), join.hits(task, Side.TO), out));
    return true;
  }

  /** Null if nothing needs to be read. */
  private @Nullable ChangePlan plan(PlanSummary.Lookup lookup, Planner.FileFilter bounds)
      throws IOException {
    Snapshot snapshot = table.snapshot(lookup.snapshotId());
    if (snapshot == null) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          "The snapshot %d, in which the window's deletes are looked up, has expired."
              .formatted(lookup.snapshotId()));
    }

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
      return null;
    }
    PlanStore store = new PlanStore(workspace.newDatabase());
    return new ChangePlan(
        new Planner(table, window.schema(), window.summary().key(), workspace)
            .planSome(snapshot, bounds, store),
        store);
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
