package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lake.Lake;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.Release;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job is restored from each release's savepoint, which holds rows that are not yet committed. */
@Tag("slow")
class UpgradeSavepointTest extends ClusterTest {
  private static final SinkTable KEYED =
      SinkTable.of("db.keyed", Changelog.TYPE).key("id").partitionBy("part");
  private static final SinkTable LOG = SinkTable.of("db.log", Changelog.TYPE);
  private static final Pattern LANE = Pattern.compile("flink:[-0-9a-f]{36}");
  private static final AtomicInteger ROUTED = new AtomicInteger();

  /** Runs with the release's classes, so it may use only what the release documents. */
  public static void main(String[] arguments) {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
    try {
      UpgradeSavepointTest test = new UpgradeSavepointTest();
      test.folder = Path.of(arguments[0]);
      startCluster(test.folder);
      test.lake = Lake.local(test.warehouse());
      test.takeSavepoint();
      System.exit(0);
    } catch (Exception | Error e) {
      e.printStackTrace();
      System.exit(1); // The cluster's threads would keep the process alive.
    }
  }

  private void takeSavepoint() throws Exception {
    JobID job = submit(job(2), null);
    advance(job, 100);
    ChangelogSource.allowed = 200;
    await(() -> ROUTED.get() == 200 * Changelog.LANES);
    Files.writeString(folder.resolve("savepoint"), savepoint(job));
    cancel(job);
  }

  @ParameterizedTest
  @EnumSource(Release.class)
  @Timeout(value = 25, unit = TimeUnit.MINUTES) // The release may have to be built.
  void itsRowsArriveOnceAndTheJobGoesOn(Release release) throws Exception {
    try (Child old = release.flinkProgram(folder, getClass(), List.of(folder.toString()))) {
      assertThat(old.finish()).as(old.output()).isZero();
    }
    assertThat(rows("db.log")).isEqualTo(Changelog.appended(100));
    List<String> lanes = lanes();
    assertThat(lanes).hasSize(1);

    ROUTED.set(0);
    JobID restored = submit(job(3), Files.readString(folder.resolve("savepoint")));
    advance(restored, 200);
    advance(restored, 300);
    finish(restored);
    assertThat(ROUTED).hasValue(100 * Changelog.LANES);
    assertThat(rows("db.keyed")).isEqualTo(Changelog.upserted(300));
    assertThat(rows("db.log")).isEqualTo(Changelog.appended(300));
    // A job that had not found its state would have drawn a second lane.
    assertThat(lanes()).isEqualTo(lanes);
  }

  /** To serialize a lambda, Java loads all that its class names, and the release lacks some. */
  private static final class BothTables {
    static final TableRouter<RowData> ROUTER =
        (row, out) -> {
          out.accept(KEYED, row);
          if (row.getRowKind() != RowKind.DELETE) {
            out.accept(LOG, GenericRowData.of(row.getLong(0), row.getInt(1), row.getString(2)));
          }
          ROUTED.incrementAndGet();
        };
  }

  private StreamExecutionEnvironment job(int parallelism) {
    Map<String, String> catalog = Map.of("warehouse", warehouse().toString());
    StreamExecutionEnvironment flink = flink(parallelism);
    changelog(flink)
        .sinkTo(SluiceSink.routed("test", BothTables.ROUTER).catalog(catalog).build())
        .uid("sink");
    return flink;
  }

  /** The lanes of jobs in the table's marker. */
  private List<String> lanes() {
    String summary = table("db.log").currentSnapshot().summary().toString();
    return LANE.matcher(summary).results().map(MatchResult::group).distinct().toList();
  }

  private void advance(JobID job, int events) throws Exception {
    ChangelogSource.allowed = events;
    reach(job, "db.log", Changelog.appended(events));
    reach(job, "db.keyed", Changelog.upserted(events));
  }
}
