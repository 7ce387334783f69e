package dev.sluice.deliver;

import dev.sluice.SluiceException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A {@link DeliveryPlan}. */
record PlanReport(
    Window window,
    OpenWindow open,
    boolean isUnfinished,
    List<String> statements,
    Optional<SluiceException> refusal)
    implements DeliveryPlan {
  @Override
  public boolean isUpToDate() {
    return open.isEmpty(window.from());
  }

  @Override
  public OptionalLong fromSnapshotId() {
    if (open.kind() == Window.Kind.NEXT) {
      return window.from().orElseThrow().snapshotId();
    }
    return open.base() == null ? OptionalLong.empty() : OptionalLong.of(open.base());
  }

  @Override
  public OptionalLong toSnapshotId() {
    return open.cursor().snapshotId();
  }

  @Override
  public long snapshots() {
    return open.snapshots();
  }

  @Override
  public long addedFiles() {
    return open.plan().counts().addedFiles();
  }

  @Override
  public long removedFiles() {
    return open.plan().counts().removedFiles();
  }

  @Override
  public long touchedFiles() {
    return open.plan().counts().touchedFiles();
  }

  @Override
  public long addedRows() {
    return window.addedRows();
  }

  @Override
  public long rereadRows() {
    return open.plan().counts().rereadRows();
  }
}
