package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * The next window on the way from one snapshot to another.
 *
 * @param snapshots how many commits it covers, the compactions that it steps over included
 * @param commits how many of those, at its end, could each be a window of their own
 * @param compaction whether it is a compaction that is read on request
 */
public record Route(Ends ends, int snapshots, int commits, boolean compaction) {
  /** Bounds the metadata of one window. */
  private static final int MOST_SNAPSHOTS = 1000;

  private static final List<String> CHANGED_ROWS =
      List.of(
          SnapshotSummary.ADDED_RECORDS_PROP,
          SnapshotSummary.DELETED_RECORDS_PROP,
          SnapshotSummary.ADDED_EQ_DELETES_PROP);

  /** Every row of a snapshot. */
  public static Route everything(@Nullable Snapshot head) {
    return new Route(Ends.between(null, head), head == null ? 0 : 1, 0, false);
  }

  /**
   * Where the ancestry is whole, a window starts after any compactions and ends before the next
   * one, or before it would change more than the given rows. Otherwise it goes all the way.
   */
  public static Route next(
      Table table,
      long delivered,
      @Nullable Snapshot head,
      long mostRows,
      boolean readCompactions) {
    Snapshot base = table.snapshot(delivered);
    if (head != null && head.snapshotId() == delivered) {
      return new Route(Ends.between(head, head), 0, 0, false);
    }
    List<Snapshot> path = ancestorsAfter(table, delivered, head);
    if (path.isEmpty() || !Objects.equals(path.get(0).parentId(), delivered)) {
      if (base == null) {
        throw new SluiceException(
            ErrorCode.FULL_RELOAD_NEEDED,
            "The delivered snapshot, %d, has expired, or the table was restored to a time before it."
                .formatted(delivered));
      }
      long newer =
          path.stream()
              .filter(
                  snapshot ->
                      snapshot.timestampMillis() >= table.snapshot(delivered).timestampMillis())
              .count();
      return new Route(Ends.between(base, head), (int) newer, 0, false);
    }
    int end = 0;
    while (end < path.size() && isCompaction(path.get(end)) && !readCompactions) {
      base = path.get(end++);
    }
    if (end == path.size()) {
      return new Route(Ends.between(base, base), end, 0, false);
    } else if (base == null) {
      return new Route(new Ends(null, path.get(0), true), 1, 1, false);
    } else if (isCompaction(path.get(end))) {
      return new Route(Ends.between(base, path.get(end)), 1, 1, true);
    }
    int start = end;
    long rows = changedRows(path.get(end++));
    while (end < Math.min(path.size(), MOST_SNAPSHOTS)
        && !isCompaction(path.get(end))
        && rows + changedRows(path.get(end)) <= mostRows) {
      rows += changedRows(path.get(end++));
    }
    return new Route(Ends.between(base, path.get(end - 1)), end, end - start, false);
  }

  /** The first half of its commits. */
  public Route halved(Table table) {
    int dropped = commits / 2;
    Snapshot end = requireNonNull(ends.to());
    for (int i = 0; i < dropped; i++) {
      end = table.snapshot(end.parentId());
    }
    return new Route(Ends.between(ends.from(), end), snapshots - dropped, commits - dropped, false);
  }

  /**
   * From the same start all the way to the head, across compactions, unless the start has expired.
   */
  public Route onTo(Table table, @Nullable Snapshot head) {
    if (ends.fromExpired() || ends.to() == null) {
      return this;
    }
    int more = ancestorsAfter(table, ends.to().snapshotId(), head).size();
    return new Route(Ends.between(ends.from(), head), snapshots + more, 0, false);
  }

  /** Oldest first, up to the head: all that remain, if the delivered one is not among them. */
  public static List<Snapshot> ancestorsAfter(
      Table table, long delivered, @Nullable Snapshot head) {
    List<Snapshot> path = new ArrayList<>();
    for (Snapshot at = head;
        at != null && at.snapshotId() != delivered;
        at = at.parentId() == null ? null : table.snapshot(at.parentId())) {
      path.add(at);
    }
    Collections.reverse(path);
    return path;
  }

  /** Whether it says that it changed no row, and its counts allow that. */
  static boolean isCompaction(Snapshot snapshot) {
    if (!DataOperations.REPLACE.equals(snapshot.operation())) {
      return false;
    }
    long lost =
        count(snapshot, SnapshotSummary.DELETED_RECORDS_PROP)
            - count(snapshot, SnapshotSummary.ADDED_RECORDS_PROP);
    long equalityDeletes =
        count(snapshot, SnapshotSummary.TOTAL_EQ_DELETES_PROP)
            + count(snapshot, SnapshotSummary.REMOVED_EQ_DELETES_PROP);
    long positionDeletes =
        count(snapshot, SnapshotSummary.TOTAL_POS_DELETES_PROP)
            + count(snapshot, SnapshotSummary.REMOVED_POS_DELETES_PROP);
    // It may leave out only rows that were deleted before, and one equality delete may match many.
    return lost >= 0 && (equalityDeletes > 0 || lost <= positionDeletes);
  }

  private static long count(Snapshot snapshot, String property) {
    return PropertyUtil.propertyAsLong(
        requireNonNullElse(snapshot.summary(), Map.of()), property, 0);
  }

  private static long changedRows(Snapshot snapshot) {
    // A deletion vector repeats the positions of the one that it replaces.
    long positions =
        count(snapshot, SnapshotSummary.ADDED_POS_DELETES_PROP)
            - count(snapshot, SnapshotSummary.REMOVED_POS_DELETES_PROP);
    return Math.max(0, positions)
        + CHANGED_ROWS.stream().mapToLong(name -> count(snapshot, name)).sum();
  }
}
