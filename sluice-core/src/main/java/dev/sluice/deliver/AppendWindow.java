package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.PropertyUtil;

/**
 * A window that only adds rows: a first delivery, or a run of append snapshots. Planning reads
 * metadata alone, so any other window is refused before a row moves.
 *
 * @param appends the snapshots after the cursor's, if it has one
 */
record AppendWindow(Table table, Optional<Cursor> from, List<Snapshot> appends) implements Window {
  static AppendWindow plan(Table table, Optional<Cursor> from) {
    List<Snapshot> appends = new ArrayList<>();
    if (from.isEmpty()) {
      return new AppendWindow(table, from, appends);
    }
    Cursor cursor = from.get();
    if (!cursor.tableUuid().equals(table.uuid())) {
      throw refusal("the target follows another table, or this one was dropped and created again");
    }
    if (cursor.schemaId() != table.schema().schemaId()) {
      throw refusal("the table's columns have changed since the last delivery");
    }
    if (cursor.snapshotId().isEmpty()) {
      return new AppendWindow(table, from, appends);
    }
    long delivered = cursor.snapshotId().getAsLong();
    Long id = table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
    while (id == null || id != delivered) {
      Snapshot snapshot = id == null ? null : table.snapshot(id);
      if (snapshot == null) {
        throw refusal(
            "the table was rolled back, or the snapshots after the delivered one, "
                + delivered
                + ", have expired");
      }
      if (!DataOperations.APPEND.equals(snapshot.operation())) {
        throw refusal(
            "snapshot %d is no append but \"%s\", and only appended rows can be delivered"
                .formatted(id, snapshot.operation()));
      }
      appends.add(snapshot);
      id = snapshot.parentId();
    }
    return new AppendWindow(table, from, appends);
  }

  private static SluiceException refusal(String cause) {
    return new SluiceException(
        ErrorCode.WINDOW_REFUSED,
        "Cannot deliver: "
            + cause
            + ". Nothing was sent, and the cursor has not moved. To send everything again, drop the"
            + " target table and deliver again.");
  }

  @Override
  public Schema schema() {
    return table.schema();
  }

  private boolean sendsEverything() {
    return from.isEmpty() || from.get().snapshotId().isEmpty();
  }

  /** Whether the target is already at the table's current snapshot. */
  boolean isUpToDate() {
    return from.isPresent()
        && (sendsEverything() ? table.currentSnapshot() == null : appends.isEmpty());
  }

  CloseableIterable<FileScanTask> files() {
    if (sendsEverything()) {
      return table.newScan().planFiles();
    }
    return table
        .newIncrementalAppendScan()
        .fromSnapshotExclusive(from.orElseThrow().snapshotId().orElseThrow())
        .toSnapshot(table.currentSnapshot().snapshotId())
        .planFiles();
  }

  /** The rows in the window's files, deleted ones included, as far as the summaries tell. */
  long expectedRows() {
    if (!sendsEverything()) {
      return appends.stream()
          .mapToLong(snapshot -> count(snapshot, SnapshotSummary.ADDED_RECORDS_PROP))
          .sum();
    }
    return table.currentSnapshot() == null
        ? 0
        : count(table.currentSnapshot(), SnapshotSummary.TOTAL_RECORDS_PROP);
  }

  private static long count(Snapshot snapshot, String property) {
    return snapshot.summary() == null
        ? 0
        : PropertyUtil.propertyAsLong(snapshot.summary(), property, 0);
  }
}
