package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.sluice.lake.Lake;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs whose input ends, such as an INSERT. */
@Tag("slow")
class BoundedJobTest extends TwoTablesTest {
  @ParameterizedTest
  @ValueSource(ints = {-1, 3})
  void boundedInputInBatchModeCommitsOnceThoughItsCommitterFails(int parallelism) throws Exception {
    AtomicBoolean armed = new AtomicBoolean(true);
    HookedCatalog.afterCommit =
        (table, next) -> {
          if (table.equals("db.log") && next.currentSnapshot() != null && armed.getAndSet(false)) {
            throw new Error(CRASH);
          }
        };
    for (int events : new int[] {300, 500}) {
      StreamExecutionEnvironment flink =
          flink(parallelism, RESTARTS).setRuntimeMode(RuntimeExecutionMode.BATCH);
      int from = events == 300 ? 0 : 300;
      write(
          flink
              .fromSequence(0, Changelog.LANES - 1)
              .flatMap(
                  (Long lane, Collector<RowData> out) ->
                      IntStream.range(from, events)
                          .forEach(number -> out.collect(Changelog.event(lane.intValue(), number))),
                  InternalTypeInfo.of(Changelog.TYPE)));
      JobID job = submit(flink, null);
      finish(job);
      check(events);
      if (from == 0) {
        assertRestartedOnlyBy(job, CRASH);
      }
    }
    assertThat(armed).isFalse();
    assertThat(table("db.log").snapshots()).hasSize(2);
  }

  @Test
  void aBoundedJobWithTheSameIdStopsNobody() throws Exception {
    JobID running = submit(job(2), null);
    advance(running, 100);
    StreamExecutionEnvironment once = flink(1);
    write(
        once.fromSequence(0, 0)
            .map(
                number -> GenericRowData.of(-1L, 0, StringData.fromString("by hand")),
                InternalTypeInfo.<RowData>of(Changelog.TYPE)));
    assertThat(failure(submit(once, null))).isNull();
    ChangelogSource.allowed = 200;
    finish(running);
    assertThat(rows("db.log"))
        .isEqualTo(
            Stream.concat(Stream.of("-1,0,by hand"), Changelog.appended(200).stream()).toList());
  }

  @Test
  void aBoundedJobThatAnotherOvertakesInMidCommitAddsItsRowsOnce() throws Exception {
    IntFunction<StreamExecutionEnvironment> insert =
        id -> {
          StreamExecutionEnvironment flink = flink(1);
          flink
              .fromSequence(id, id)
              .sinkTo(
                  SluiceSink.<Long>routed(
                          "test",
                          (number, out) -> out.accept(LOG, GenericRowData.of(number, 0, null)))
                      .catalog(catalog())
                      .build())
              .uid("sink");
          return flink;
        };
    AtomicBoolean armed = new AtomicBoolean(true);
    CountDownLatch overtaken = new CountDownLatch(1);
    HookedCatalog.afterCommit =
        (table, next) -> {
          if (table.equals("db.log") && next.currentSnapshot() != null && armed.getAndSet(false)) {
            assertThatCode(overtaken::await).doesNotThrowAnyException();
          }
        };
    JobID first = submit(insert.apply(1), null);
    await(() -> !armed.get());
    finish(submit(insert.apply(2), null));
    overtaken.countDown();
    finish(first);
    assertThat(rows("db.log")).containsExactly("1,0,null", "2,0,null");

    lake.catalog().dropTable(Lake.tableName("db.log"));
    finish(submit(insert.apply(3), null));
    assertThat(rows("db.log")).containsExactly("3,0,null");
  }

  @Test
  void aSmallInsertWhoseCommitterFailsIsRestoredFromItsFinalCheckpoint() throws Exception {
    AtomicBoolean armed = new AtomicBoolean(true);
    HookedCatalog.afterCommit =
        (table, next) -> {
          if (table.equals("db.log") && next.currentSnapshot() != null && armed.getAndSet(false)) {
            throw new Error(CRASH);
          }
        };
    ChangelogSource.allowed = 100;
    JobID job = submit(job(2, RESTARTS), null);
    finish(job);
    check(100);
    assertRestartedOnlyBy(job, CRASH);
    assertThat(armed).isFalse();
  }
}
