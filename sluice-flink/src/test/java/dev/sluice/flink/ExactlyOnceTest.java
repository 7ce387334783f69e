package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that runs on through failures and aborted checkpoints. */
@Tag("slow")
class ExactlyOnceTest extends TwoTablesTest {
  private static volatile boolean stalling;

  @Test
  void checkpointsGoOnWhenOneSubtaskOfTheSourceHasFinished() throws Exception {
    JobID job = submit(job(3), null);
    advance(job, 100);
    ChangelogSource.firstSubtaskEnding = true;
    await(
        () -> {
          cluster.triggerCheckpoint(job).handle((path, failure) -> failure).get();
          return StreamSupport.stream(
                  cluster
                      .getArchivedExecutionGraph(job)
                      .get()
                      .getAllExecutionVertices()
                      .spliterator(),
                  false)
              .anyMatch(task -> task.getExecutionState() == ExecutionState.FINISHED);
        });
    for (int i = 0; i < 3; i++) {
      assertThat(cluster.triggerCheckpoint(job).get()).isNotEmpty();
    }
    check(100);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void theStagesDoTheWorkAndTheCommitterOnlyCommits(int version) throws Exception {
    formatVersion = version;
    JobID job = submit(job(3), null);
    for (int events = 200; events <= 800; events += 200) {
      advance(job, events);
    }
    finish(job);
    check(800);
    assertThat(Gauges.sum("Committer", "deletesRedone")).isZero();
    assertThat(Gauges.sum("sluice-delete", "rows")).isPositive();
    assertThat(Gauges.sum("sluice-write", "spilledBytes")).isPositive();
    assertThat(Gauges.sum("sluice-write", "openFiles")).isZero();
    assertThat(Gauges.sum("Committer", "lastCommitMillis")).isPositive();
    assertThat(Gauges.sum("Committer", "rowsCommitted"))
        .isEqualTo(Gauges.sum("sluice-write", "rows"));
    try (Stream<Path> files = Files.walk(warehouse())) {
      assertThat(files.filter(file -> file.toString().endsWith(".spill"))).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void failuresOfTasksAndCommitsLoseAndDoubleNothing(boolean unaligned) throws Exception {
    JobID job =
        submit(
            job(
                3,
                Stream.concat(
                        Stream.of(RESTARTS),
                        Stream.of(
                            "execution.checkpointing.interval",
                            "150ms",
                            "execution.checkpointing.unaligned.enabled",
                            "" + unaligned))
                    .toArray(String[]::new)),
            null);
    advance(job, 100);
    ChangelogSource.FAILURES_WANTED.set(2);
    advance(job, 400);
    // Before one table, after one table, and after both but before the source's checkpoint.
    int events = 400;
    for (String victim : List.of("before db.keyed", "after db.log", "before _sluice")) {
      AtomicBoolean armed = new AtomicBoolean(true);
      BiConsumer<String, TableMetadata> crash =
          (table, next) -> {
            if (table.startsWith(victim.split(" ")[1]) && armed.getAndSet(false)) {
              throw new Error(CRASH);
            }
          };
      HookedCatalog.reset();
      if (victim.startsWith("before")) {
        HookedCatalog.beforeCommit = crash;
      } else {
        HookedCatalog.afterCommit = crash;
      }
      events += 100;
      advance(job, events);
      await(() -> !armed.get());
    }
    ChangelogSource.allowed = 900;
    finish(job);
    check(900);
    assertRestartedOnlyBy(job, CRASH, ChangelogSource.FAILURE);
  }

  /** Stalls one checkpoint in a branch of its own, after which the sink has long done its part. */
  private static final class Stall implements MapFunction<RowData, RowData>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    @Override
    public RowData map(RowData row) {
      return row;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {}

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      await(() -> !stalling);
    }
  }

  @Test
  void theRowsOfAnAbortedCheckpointWaitForTheNext() throws Exception {
    StreamExecutionEnvironment flink = flink(2, "execution.checkpointing.timeout", "4s");
    DataStream<RowData> changes = changelog(flink);
    write(changes);
    changes
        .rebalance()
        .map(new Stall(), changes.getType())
        .filter(row -> false)
        .sinkTo(new DiscardingSink<>());
    JobID job = submit(flink, null);
    advance(job, 200);
    read(300);
    stalling = true;
    assertThatThrownBy(() -> cluster.triggerCheckpoint(job).get())
        .hasStackTraceContaining("expired");
    stalling = false;
    check(200);
    advance(job, 400);
    check(400);
    assertThat(Gauges.sum("Committer", "deletesRedone")).isPositive();
  }
}
