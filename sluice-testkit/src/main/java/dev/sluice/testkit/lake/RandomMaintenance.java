package dev.sluice.testkit.lake;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.SnapshotUtil;

/** Compactions, manifest rewrites and rollbacks. Each method says what it did, if anything. */
public final class RandomMaintenance {
  private final Table table;
  private final Random random;
  private final TableFiles files;

  public RandomMaintenance(Table table, Random random, TableFiles files) {
    this.table = table;
    this.random = random;
    this.files = files;
  }

  /** Rewrites about half of the files, under the current spec and without their dead rows. */
  public Optional<String> compact() {
    List<FileScanTask> old = new ArrayList<>(TableRows.files(table));
    if (old.isEmpty()) {
      return Optional.empty();
    }
    Collections.shuffle(old, random);
    old = old.subList(0, 1 + random.nextInt(old.size()));
    RewriteFiles commit = rewrite();
    boolean keepsNumber = random.nextBoolean();
    if (keepsNumber) {
      commit.dataSequenceNumber(table.currentSnapshot().sequenceNumber());
    }
    List<Record> live = new ArrayList<>();
    for (FileScanTask task : old) {
      commit.deleteFile(task.file());
      TableRows.placed(table, task, task.deletes()).forEach(row -> live.add(row.row()));
    }
    files.data(live).forEach(commit::addFile);
    commit.commit();
    return Optional.of(
        "compact %d files, %s sequence number".formatted(old.size(), keepsNumber ? "kept" : "new"));
  }

  /**
   * What a compaction leaves if equality deletes were committed while it ran: a new file with an
   * old sequence number, which holds rows that are already dead.
   */
  Optional<String> compactBehindDeletes() {
    List<FileScanTask> tasks = TableRows.files(table);
    if (tasks.isEmpty()) {
      return Optional.empty();
    }
    FileScanTask task = tasks.get(random.nextInt(tasks.size()));
    List<Record> rows =
        TableRows.placed(table, task, TableFiles.byPosition(task.deletes())).stream()
            .map(PlacedRow::row)
            .toList();
    RewriteFiles commit =
        rewrite().dataSequenceNumber(task.file().dataSequenceNumber()).deleteFile(task.file());
    if (!rows.isEmpty()) {
      commit.addFile(files.dataBeside(task.file(), rows));
    }
    commit.commit();
    return Optional.of("compact one file behind its equality deletes");
  }

  private RewriteFiles rewrite() {
    return table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
  }

  Optional<String> rewriteManifests() {
    if (table.currentSnapshot() == null) {
      return Optional.empty();
    }
    table.rewriteManifests().clusterBy(file -> file.recordCount() % 2).commit();
    return Optional.of("rewrite manifests");
  }

  Optional<String> rollBack() {
    List<Long> ancestors = SnapshotUtil.currentAncestorIds(table);
    if (ancestors.size() < 2) {
      return Optional.empty();
    }
    int distance = 1 + random.nextInt(Math.min(3, ancestors.size() - 1));
    table.manageSnapshots().rollbackTo(ancestors.get(distance)).commit();
    return Optional.of("roll back " + distance + " snapshots");
  }
}
