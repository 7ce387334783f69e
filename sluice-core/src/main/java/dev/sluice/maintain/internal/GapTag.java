package dev.sluice.maintain.internal;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * The tag that a table has while its history has gaps.
 *
 * <p>A snapshot that outlives its child is no longer an ancestor of the current one. Iceberg before
 * 1.10 takes it for one that was rolled back, and on expiring it deletes the data files that it
 * added, even live ones. In a table with any tag it checks which files are in use instead. The tag
 * follows the current snapshot, so that it keeps nothing old.
 */
record GapTag(Table table) {
  private static final String NAME = "sluice-thinned";

  /** The ancestors that are to stay behind a gap, with no tag of their own. */
  List<Snapshot> cutOffBy(List<Snapshot> expiring) {
    Set<Snapshot> going = new HashSet<>(expiring);
    return StreamSupport.stream(SnapshotUtil.currentAncestors(table).spliterator(), false)
        .dropWhile(snapshot -> !going.contains(snapshot))
        .filter(snapshot -> !going.contains(snapshot) && hasNoRef(snapshot))
        .toList();
  }

  private boolean hasNoRef(Snapshot snapshot) {
    return table.refs().values().stream()
        .noneMatch(ref -> ref.snapshotId() == snapshot.snapshotId());
  }

  void add() {
    if (!table.refs().containsKey(NAME)) {
      table
          .manageSnapshots()
          .createTag(NAME, table.currentSnapshot().snapshotId())
          .setMaxRefAgeMs(NAME, Long.MAX_VALUE)
          .commit();
    }
  }

  /** Lets go of the snapshot that it is on. */
  void advance() {
    SnapshotRef tag = table.refs().get(NAME);
    Snapshot head = table.currentSnapshot();
    if (tag != null && head != null && tag.snapshotId() != head.snapshotId()) {
      table.manageSnapshots().replaceTag(NAME, head.snapshotId()).commit();
    }
  }

  void removeIfNoGap() {
    Set<Long> ancestors = new HashSet<>(SnapshotUtil.currentAncestorIds(table));
    if (table.refs().containsKey(NAME)
        && StreamSupport.stream(table.snapshots().spliterator(), false)
            .noneMatch(each -> !ancestors.contains(each.snapshotId()) && hasNoRef(each))) {
      table.manageSnapshots().removeTag(NAME).commit();
    }
  }
}
