package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction and expiry by the committer. */
class UpkeepTest extends ClusterTest {
  private static final int ROUNDS = 23;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableIsCompactedAndItsSnapshotsExpireUnlessThatIsOff(boolean maintain) throws Exception {
    StreamExecutionEnvironment flink = flink(1);
    SinkTable table = SinkTable.of("db.t", Changelog.TYPE).key("id");
    changelog(flink)
        .sinkTo(SluiceSink.to(table).catalog(catalog()).maintain(maintain).build())
        .uid("sink");
    JobID job = submit(flink, null);
    for (int round = 1; round <= ROUNDS; round++) {
      ChangelogSource.allowed = 10 * round;
      reach(job, "db.t", Changelog.upserted(10 * round));
      if (round == 1) {
        table("db.t").updateProperties().set(TableProperties.MAX_SNAPSHOT_AGE_MS, "1").commit();
      }
    }
    finish(job);
    List<String> operations =
        StreamSupport.stream(table("db.t").snapshots().spliterator(), false)
            .map(Snapshot::operation)
            .toList();
    assertThat(operations.contains(DataOperations.REPLACE)).isEqualTo(maintain);
    assertThat(operations.size() < ROUNDS).isEqualTo(maintain);
  }
}
