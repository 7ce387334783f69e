package dev.sluice.deliver;

import dev.sluice.SluiceException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The next window of a delivery, as metadata shows it. Only Sluice implements it. */
public interface DeliveryPlan {
  /** Its notes are not available. */
  Window window();

  /** Whether an earlier process began it. */
  boolean isUnfinished();

  /** Whether the target is at the source's newest state, so that there is no window to send. */
  boolean isUpToDate();

  OptionalLong fromSnapshotId();

  OptionalLong toSnapshotId();

  long snapshots();

  long addedFiles();

  long removedFiles();

  /** Files that stay, and that may have lost or regained rows. */
  long touchedFiles();

  /** The rows of the added files, deleted ones included. */
  long addedRows();

  /** The rows that count toward {@link DeliveryOptions.Builder#maxRereadRows}. */
  long rereadRows();

  /** The statements that would create or alter the target. */
  List<String> statements();

  /** Why the window would be refused. */
  Optional<SluiceException> refusal();
}
