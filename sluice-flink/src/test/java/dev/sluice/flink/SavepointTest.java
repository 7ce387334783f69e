package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that are restored from savepoints, and savepoints that are refused. */
@Tag("slow")
class SavepointTest extends TwoTablesTest {
  @Test
  void rescalesFromTwoToThreeToOne() throws Exception {
    String savepoint = null;
    int events = 0;
    for (int parallelism : new int[] {2, 3, 1}) {
      JobID job = submit(job(parallelism), savepoint);
      advance(job, events += 200);
      // This savepoint's rows are left for the next job to commit.
      read(events += 100);
      savepoint = savepoint(job);
      cancel(job);
      check(events - 100);
    }
    JobID job = submit(job(2), savepoint);
    ChangelogSource.allowed = events + 50;
    finish(job);
    check(events + 50);
  }

  @ParameterizedTest
  @CsvSource({"2, false", "3, false", "2, true", "3, true"})
  void aCompactionBetweenCheckpointAndCommitDoesNotBlockRecovery(int version, boolean expire)
      throws Exception {
    formatVersion = version;
    JobID first = submit(job(2), null);
    advance(first, 100);
    advance(first, 200);
    read(300);
    String savepoint = savepoint(first);
    cancel(first);
    compact(table("db.keyed"));
    if (expire) {
      for (String name : List.of("db.keyed", "db.log")) {
        table(name).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
      }
      assertThat(table("db.keyed").snapshots()).hasSize(1);
    }
    JobID second = submit(job(3), savepoint);
    advance(second, 300);
    assertThat(Gauges.sum("Committer", "deletesRedone")).isOne();
    compact(table("db.keyed"));
    advance(second, 400);
    finish(second);
    check(400);
  }

  /** Rewrites every row with Iceberg's own writer. */
  private static void compact(Table table) throws IOException {
    RewriteFiles rewrite =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    try (CloseableIterable<FileScanTask> files = table.newScan().planFiles()) {
      files.forEach(file -> rewrite.deleteFile(file.file()));
    }
    for (int part = 0; part < 5; part++) {
      PartitionKey partition = new PartitionKey(table.spec(), table.schema());
      partition.set(0, part);
      DataWriter<Record> writer =
          Parquet.writeData(
                  table
                      .io()
                      .newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet"))
              .forTable(table)
              .withPartition(partition)
              .createWriterFunc(GenericParquetWriter::create)
              .build();
      try (writer;
          CloseableIterable<Record> rows =
              IcebergGenerics.read(table).where(Expressions.equal("part", part)).build()) {
        writer.write(rows);
      }
      rewrite.addFile(writer.toDataFile());
    }
    rewrite.commit();
  }

  @Test
  void aSavepointOlderThanTheTableIsRefusedAndStopsNobody() throws Exception {
    JobID job = submit(job(1), null);
    advance(job, 100);
    String old = savepoint(job);
    advance(job, 200);
    assertThat(refusal(submit(job(2, RESTARTS), old), ErrorCode.STATE_STALE))
        .contains("older than", "Restore the newest checkpoint", "start without state");
    advance(job, 300);
    String newest =
        cluster
            .stopWithSavepoint(job, folder.toString(), false, SavepointFormatType.CANONICAL)
            .get();
    JobID restored = submit(job(2), newest);
    advance(restored, 400);
    String last =
        cluster
            .stopWithSavepoint(restored, folder.toString(), false, SavepointFormatType.CANONICAL)
            .get();
    check(400);

    new Ingester(lake, new Resources(MemoryBudget.of(ByteSize.mebibytes(16)), 1, folder), folder)
        .open("test", IngestOptions.DEFAULTS, Progress.NONE)
        .close();
    assertThat(refusal(submit(job(2), last), ErrorCode.STATE_STALE))
        .contains("another job or process");
  }

  @Test
  void aSavepointWhoseFilesWereRemovedIsRefused() throws Exception {
    JobID job = submit(job(1), null);
    checkpoint(job);
    read(100);
    String savepoint = savepoint(job);
    cancel(job);
    LocalFiles.deleteTree(Path.of(table("db.log").location().replaceFirst("^file:", ""), "data"));
    assertThat(refusal(submit(job(1), savepoint), ErrorCode.STATE_STALE))
        .contains("db.log", "clean-up of orphans");
    assertThat(rows("db.log")).isEmpty();
  }

  @Test
  void theSinkCanTakeAnothersPlaceInASavepoint() throws Exception {
    StreamExecutionEnvironment before = flink(2);
    changelog(before).sinkTo(new DiscardingSink<>());
    JobID job = submit(before, null);
    checkpoint(job);
    String savepoint = savepoint(job);
    cancel(job);
    JobID swapped = submit(job(2), savepoint);
    advance(swapped, 100);
    advance(swapped, 200);
    finish(swapped);
    check(200);
  }

  @Test
  void aSavepointIsOlderThanARoundThatOnlySomeTablesHave() throws Exception {
    JobID job = submit(job(1), null);
    advance(job, 100);
    String savepoint = savepoint(job);
    HookedCatalog.beforeCommit =
        (table, next) -> {
          if (table.equals("db.keyed")) {
            throw new Error(CRASH);
          }
        };
    read(200);
    checkpoint(job);
    assertThat(failure(job)).rootCause().hasMessage(CRASH);
    HookedCatalog.reset();
    assertThat(refusal(submit(job(1), savepoint), ErrorCode.STATE_STALE))
        .contains("the lake's last is");
  }

  @Test
  void deleteFilesThatWereCleanedUpWhileASavepointWaitedAreMadeAgain() throws Exception {
    JobID job = submit(job(2), null);
    advance(job, 100);
    Set<Path> committed = deleteFiles();
    read(200);
    String savepoint = savepoint(job);
    cancel(job);
    for (Path file : deleteFiles()) {
      if (!committed.contains(file)) {
        Files.delete(file);
      }
    }
    finish(submit(job(2), savepoint));
    check(200);
  }

  private Set<Path> deleteFiles() throws IOException {
    try (Stream<Path> files = Files.walk(warehouse())) {
      return files
          .filter(file -> file.toString().endsWith("-deletes.parquet"))
          .collect(Collectors.toSet());
    }
  }
}
