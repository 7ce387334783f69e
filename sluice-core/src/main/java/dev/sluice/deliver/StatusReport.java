package dev.sluice.deliver;

import dev.sluice.SluiceException;
import dev.sluice.changes.internal.Route;
import dev.sluice.connector.TableNames;
import dev.sluice.lake.Lake;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/** A {@link DeliveryStatus}. */
record StatusReport(
    Journal.State state,
    Optional<Instant> lastActive,
    Path stateDirectory,
    OptionalLong snapshotsBehind,
    Optional<Instant> behindSince)
    implements DeliveryStatus {
  static StatusReport of(
      Journal.State state, Optional<Instant> lastActive, Path directory, Lake lake) {
    Optional<Cursor> cursor = Optional.ofNullable(state.cursor()).map(Cursor::new);
    Optional<Table> table =
        state.owner().table().isEmpty()
            ? Optional.empty()
            : lake.find(TableNames.of(state.owner().table()));
    if (table.isEmpty()) {
      return new StatusReport(state, lastActive, directory, OptionalLong.empty(), Optional.empty());
    }
    Snapshot head =
        table.get().snapshot(cursor.map(at -> at.place().branch()).orElse(SnapshotRef.MAIN_BRANCH));
    long delivered = cursor.map(at -> at.place().snapshotId()).orElse(-1L);
    List<Snapshot> behind = Route.ancestorsAfter(table.get(), delivered, head);
    Snapshot reached = table.get().snapshot(delivered);
    if (reached != null
        && !behind.isEmpty()
        && !Objects.equals(behind.get(0).parentId(), delivered)) {
      // After a rollback the older commits have been delivered, and undoing the others has not.
      List<Snapshot> newer =
          behind.stream()
              .filter(snapshot -> snapshot.timestampMillis() >= reached.timestampMillis())
              .toList();
      if (newer.isEmpty()) {
        return new StatusReport(state, lastActive, directory, OptionalLong.of(1), Optional.empty());
      }
      behind = newer;
    }
    return new StatusReport(
        state,
        lastActive,
        directory,
        OptionalLong.of(behind.size()),
        behind.stream().findFirst().map(oldest -> Instant.ofEpochMilli(oldest.timestampMillis())));
  }

  @Override
  public String source() {
    return state.owner().source();
  }

  @Override
  public String target() {
    return state.owner().target();
  }

  @Override
  public Optional<Cursor> cursor() {
    return Optional.ofNullable(state.cursor()).map(Cursor::new);
  }

  @Override
  public Optional<Instant> deliveredAt() {
    return Optional.ofNullable(state.deliveredAt()).map(Instant::parse);
  }

  @Override
  public boolean hasUnfinishedWindow() {
    return state.open() != null;
  }

  @Override
  public List<Long> snapshotsInUse() {
    if (lastActive
        .filter(time -> time.plus(SnapshotTags.LIFETIME).isBefore(Instant.now()))
        .isPresent()) {
      return List.of();
    }
    Optional<OpenWindow> open = Optional.ofNullable(state.open());
    return Stream.of(
            cursor().map(at -> at.place().snapshotId()),
            open.map(OpenWindow::base),
            open.map(window -> window.to().place().snapshotId()))
        .flatMap(Optional::stream)
        .toList();
  }

  @Override
  public Optional<SluiceException> refusal() {
    return Optional.ofNullable(state.refusal())
        .map(refusal -> new SluiceException(refusal.code(), refusal.message()));
  }
}
