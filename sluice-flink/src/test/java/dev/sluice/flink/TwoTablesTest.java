package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.apache.flink.api.common.JobID;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * One stream goes to a table with a key and to one without, where a row that is written twice would
 * show.
 */
abstract class TwoTablesTest extends ClusterTest {
  static final SinkTable KEYED =
      SinkTable.of("db.keyed", Changelog.TYPE).key("id").partitionBy("part");
  static final SinkTable LOG = SinkTable.of("db.log", Changelog.TYPE);
  static final String CRASH = "A crash that the test asked for";
  static final String[] RESTARTS = {
    "restart-strategy.type",
    "fixed-delay",
    "restart-strategy.fixed-delay.attempts",
    "20",
    "restart-strategy.fixed-delay.delay",
    "10ms"
  };

  int formatVersion = 2;

  StreamExecutionEnvironment job(int parallelism, String... settings) {
    StreamExecutionEnvironment flink = flink(parallelism, settings);
    write(changelog(flink));
    return flink;
  }

  void write(DataStream<RowData> changes) {
    TableRouter<RowData> both =
        (row, out) -> {
          out.accept(KEYED, row);
          if (row.getRowKind() != RowKind.DELETE) {
            out.accept(LOG, GenericRowData.of(row.getLong(0), row.getInt(1), row.getString(2)));
          }
        };
    changes
        .sinkTo(
            SluiceSink.routed("test", both).catalog(catalog()).formatVersion(formatVersion).build())
        .uid("sink");
  }

  void advance(JobID job, int events) throws Exception {
    ChangelogSource.allowed = events;
    reach(job, "db.log", Changelog.appended(events));
    reach(job, "db.keyed", Changelog.upserted(events));
  }

  /** Lets the job read on, and takes no checkpoint. */
  static void read(int events) throws Exception {
    long before = Gauges.sum("sluice-route", "rows");
    int more =
        (events - ChangelogSource.allowed) * Changelog.LANES
            + Changelog.appended(events).size()
            - Changelog.appended(ChangelogSource.allowed).size();
    ChangelogSource.allowed = events;
    await(() -> Gauges.sum("sluice-route", "rows") >= before + more);
  }

  void check(int events) throws IOException {
    assertThat(rows("db.keyed")).isEqualTo(Changelog.upserted(events));
    assertThat(rows("db.log")).isEqualTo(Changelog.appended(events));
    assertThat(table("db.keyed").currentSnapshot().summary())
        .containsEntry("total-equality-deletes", "0");
  }

  /** A job that restarts would hide any failure, so each must be one that the test injected. */
  static void assertRestartedOnlyBy(JobID job, String... injected) throws Exception {
    URI history = cluster.getRestAddress().get().resolve("/jobs/" + job + "/exceptions");
    try (InputStream json = history.toURL().openStream()) {
      assertThat(new ObjectMapper().readTree(json).at("/exceptionHistory/entries"))
          .isNotEmpty()
          .allSatisfy(
              failure -> assertThat(failure.get("stacktrace").asText()).containsAnyOf(injected));
    }
  }
}
