package dev.sluice.flink;

import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.table.data.RowData;

/**
 * Emits each lane of the {@link Changelog} as far as the test allows. Lanes move between subtasks
 * with their offsets.
 */
@SuppressWarnings("deprecation")
final class ChangelogSource extends RichParallelSourceFunction<RowData>
    implements CheckpointedFunction {
  static final String FAILURE = "A failure that the test asked for";
  static volatile int allowed;
  static volatile boolean ending;
  static volatile boolean firstSubtaskEnding;
  static final AtomicInteger FAILURES_WANTED = new AtomicInteger();
  private static final long serialVersionUID = 1L;

  private final ArrayList<int[]> lanes = new ArrayList<>();
  private transient ListState<int[]> state;
  private volatile boolean cancelled;

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("lanes", int[].class));
    state.get().forEach(lanes::add);
    TaskInfo task = getRuntimeContext().getTaskInfo();
    for (int lane = task.getIndexOfThisSubtask();
        !context.isRestored() && lane < Changelog.LANES;
        lane += task.getNumberOfParallelSubtasks()) {
      lanes.add(new int[] {lane, 0});
    }
  }

  @Override
  public void run(SourceContext<RowData> out) throws InterruptedException {
    while (!cancelled) {
      boolean last =
          ending
              || (firstSubtaskEnding
                  && getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0);
      boolean idle = true;
      for (int[] lane : lanes) {
        if (lane[1] < allowed) {
          idle = false;
          synchronized (out.getCheckpointLock()) {
            out.collect(Changelog.event(lane[0], lane[1]++));
          }
          if (lane[1] % 50 == 0
              && FAILURES_WANTED.getAndUpdate(count -> Math.max(0, count - 1)) > 0) {
            throw new IllegalStateException(FAILURE);
          }
        }
      }
      if (idle && last) {
        return;
      } else if (idle) {
        Thread.sleep(5);
      }
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.update(lanes.stream().map(int[]::clone).toList());
  }

  @Override
  public void cancel() {
    cancelled = true;
  }
}
