package dev.sluice.pipeline;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.SourceStatus;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.TargetBeingRead;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** One table's delivery to one target. For one thread at a time. */
final class FollowedTable {
  final PipelineTask task;
  private final Lake lake;
  private final TableIdentifier name;
  private final Duration maxPause;
  private final Supplier<Delivery> opener;
  private final Supplier<SourceStatus.@Nullable Table> source;
  private @Nullable Delivery delivery;

  /** The table as the last round found it. Empty after a failure. */
  private List<Object> delivered = List.of();

  private long next = System.nanoTime();

  FollowedTable(
      Lake lake,
      TableIdentifier name,
      Duration maxPause,
      Supplier<Delivery> opener,
      Supplier<SourceStatus.@Nullable Table> source,
      PipelineTask task) {
    this.source = source;
    this.lake = lake;
    this.name = name;
    this.maxPause = maxPause;
    this.opener = opener;
    this.task = task;
  }

  /** Opening a target is costly, so it is skipped for a while if the table stays the same. */
  void deliverIfDue() {
    long started = System.nanoTime();
    boolean due = started - next >= 0;
    if (!due && delivered.isEmpty()) {
      return;
    }
    try {
      task.working();
      Instant asOf = Instant.now();
      SourceStatus.Table standing = source.get();
      List<Object> version = version(lake.table(name));
      if (due || !version.equals(delivered)) {
        delivery = delivery != null ? delivery : opener.get();
        DeliveryResult result = delivery.run(task.start());
        delivered = version;
        next = started + maxPause.toNanos();
        Duration time = Duration.ofNanos(System.nanoTime() - started);
        if (result.windows() > 0) {
          task.committed(result.rows(), time);
        }
        task.listener.delivered(task, result, time);
      }
      task.delivered(asOf, standing);
    } catch (RuntimeException | Error e) {
      SluiceException failure = Failures.explain(e);
      delivered = List.of();
      // The way out of a refusal is a command that needs the delivery's state.
      if (failure.code().kind() != ErrorCode.Kind.FAILED) {
        release();
      }
      Duration pause =
          failure.getCause() instanceof TargetBeingRead
              ? task.postponed(failure)
              : task.failed(failure);
      next = System.nanoTime() + Math.min(pause.toNanos(), maxPause.toNanos());
    }
  }

  private static List<Object> version(Table table) {
    Map<String, SnapshotRef> branches = new HashMap<>(table.refs());
    branches.values().removeIf(SnapshotRef::isTag);
    return List.of(table.uuid(), table.schema().schemaId(), branches);
  }

  void release() {
    try (Delivery open = delivery) {
      delivery = null;
    } catch (IOException e) {
      task.listener.note(task, "The delivery's state could not be closed: " + Failures.reason(e));
    }
  }
}
