package dev.sluice.flink.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.parallel.Counts;
import dev.sluice.ingest.internal.parallel.DeleteStage;
import dev.sluice.ingest.internal.parallel.Entry;
import dev.sluice.ingest.internal.parallel.IndexStage;
import dev.sluice.ingest.internal.parallel.Outbox;
import dev.sluice.ingest.internal.parallel.PlanStage;
import dev.sluice.ingest.internal.parallel.ScanStage;
import dev.sluice.ingest.internal.parallel.Stage;
import dev.sluice.ingest.internal.parallel.WriterStage;
import dev.sluice.internal.io.Closer;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@link Stage}. Only the planner has state: the others have passed everything on before a
 * barrier leaves them.
 */
final class StageOperator extends AbstractStreamOperator<byte[]>
    implements OneInputStreamOperator<byte[], byte[]>, BoundedOneInput {
  static final OutputTag<byte[]> NOTES = new OutputTag<>("notes", ByGroup.PACKETS);
  private static final long serialVersionUID = 1L;

  /**
   * A barrier can wait for a slice that has begun, and then needs its own, and the later stages.
   */
  private static final int SLICES_PER_TIMEOUT = 8;

  private final Setup setup;
  private final Role role;
  private final Duration timeout;
  private transient @Nullable Closer closer;
  private transient @Nullable Stage stage;
  private transient @Nullable ListState<byte[]> state;
  private transient boolean ended;

  StageOperator(Setup setup, Role role, Duration timeout) {
    this.setup = setup;
    this.role = role;
    this.timeout = timeout;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    if (role == Role.PLAN) {
      state =
          context
              .getOperatorStateStore()
              .getListState(new ListStateDescriptor<>("rounds", ByGroup.PACKETS));
    }
  }

  @Override
  public void open() throws Exception {
    byte[] restored =
        state == null
            ? null
            : StreamSupport.stream(state.get().spliterator(), false).findFirst().orElse(null);
    Closer resources = new Closer();
    closer = resources;
    setup.refusals().run(() -> stage = resources.add(newStage(restored, resources)));
  }

  private Stage newStage(byte @Nullable [] restored, Closer resources) throws IOException {
    TaskInfo task = getRuntimeContext().getTaskInfo();
    File[] disks = getContainingTask().getEnvironment().getIOManager().getSpillingDirectories();
    IngestContext context =
        role.percent == 0
            ? setup.smallContext(resources)
            : setup.context(
                Budget.reserve(this, setup, role, resources),
                disks[task.getIndexOfThisSubtask() % disks.length].toPath(),
                resources);
    Counts counts = new Counts();
    publish(counts, context);
    Outbox out =
        new Outbox(ByGroup.groupsAfter(this), packet -> output.collect(new StreamRecord<>(packet)));
    return switch (role) {
      case WRITE ->
          new WriterStage(
              context,
              timeout.dividedBy(SLICES_PER_TIMEOUT),
              out,
              new Outbox(1, packet -> output.collect(NOTES, new StreamRecord<>(packet))),
              counts);
      case PLAN ->
          new PlanStage(
              context,
              setup.lineage(),
              restored,
              timeout.dividedBy(4),
              setup.options().ingest().table().isPresent(),
              out);
      case SCAN ->
          new ScanStage(
              context,
              task.getIndexOfThisSubtask(),
              task.getNumberOfParallelSubtasks(),
              out,
              counts);
      case INDEX -> new IndexStage(context, out, counts);
      case DELETE -> new DeleteStage(context, out, counts);
    };
  }

  private void publish(Counts counts, IngestContext context) {
    if (role != Role.PLAN) {
      MetricGroup group = getMetricGroup().addGroup("sluice");
      group.gauge("rows", counts.rows::get);
      group.gauge("budgetBytes", context::memory);
      if (role == Role.WRITE || role == Role.INDEX) {
        group.gauge("spilledBytes", counts.spilledBytes::get);
      }
      if (role == Role.WRITE || role == Role.DELETE) {
        group.gauge("files", counts.files::get);
      }
      if (role == Role.WRITE) {
        group.gauge("openFiles", counts.openFiles::get);
      }
    }
  }

  @Override
  public void processElement(StreamRecord<byte[]> packet) {
    setup
        .refusals()
        .run(
            () -> {
              for (Entry entry = new Entry(packet.getValue()); entry.next(); ) {
                requireNonNull(stage).accept(entry);
              }
            });
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) {
    // Without checkpoints, Flink does not align a savepoint's barriers.
    if (!getRuntimeContext().isCheckpointingEnabled()) {
      throw setup
          .refusals()
          .forFlink(
              new SluiceException(
                  ErrorCode.INVALID_ARGUMENT,
                  "A savepoint of Sluice's sink needs checkpoints. Set"
                      + " execution.checkpointing.interval."));
    } else if (!ended) {
      setup.refusals().run(() -> requireNonNull(stage).barrier(checkpoint));
    }
  }

  @Override
  public void endInput() {
    ended = true;
    setup.refusals().run(() -> requireNonNull(stage).barrier(Stage.END));
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (stage instanceof PlanStage planner) {
      requireNonNull(state).update(List.of(planner.state()));
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    if (stage instanceof PlanStage planner) {
      planner.completed(checkpoint);
    }
  }

  @Override
  public void close() throws Exception {
    try (Closer resources = closer) {
      super.close();
    }
  }
}
