package dev.sluice.ingest.internal.parallel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableWriter;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.IngestSettings;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.Lake;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The stages with no Flink, so that a seed decides which subtask misses which barrier, and how late
 * each round is committed.
 */
class StagesTest {
  private static final int SUBTASKS = 3;
  private static final TableIdentifier TABLE = TableIdentifier.of("db", "t");
  private static final Schema SCHEMA =
      new Schema(
          NestedField.required(1, "id", Types.LongType.get()),
          NestedField.optional(2, "part", Types.LongType.get()),
          NestedField.optional(3, "n", Types.LongType.get()));

  @TempDir Path folder;
  private final Closer closer = new Closer();
  private final Committables committables = new Committables();
  private final Counts counts = new Counts();

  /** Writers, the planner, scanners, shards and deleters. */
  private final List<List<Stage>> stages =
      Stream.<List<Stage>>generate(ArrayList::new).limit(5).toList();

  private Lake lake;
  private IngestOptions options;

  @AfterEach
  void close() throws IOException {
    closer.close();
  }

  private IngestContext context() {
    return IngestContext.of(
        lake,
        new Resources(MemoryBudget.of(ByteSize.mebibytes(2)), 1, folder),
        "test",
        IngestSettings.of(options),
        Progress.NONE);
  }

  private static void deliver(byte[] packet, SpillFile.Work receiver) {
    Failures.explaining(
        () -> {
          for (Entry entry = new Entry(packet); entry.next(); ) {
            receiver.run(entry);
          }
          return packet;
        });
  }

  private Outbox to(int stage, int groups) {
    return new Outbox(
        groups, packet -> deliver(packet, stages.get(stage).get(Entry.group(packet))::accept));
  }

  private void join(String lineage) throws IOException {
    for (int subtask = 0; subtask < SUBTASKS; subtask++) {
      stages
          .get(0)
          .add(
              new WriteStage(
                  context(), Duration.ofMinutes(1), to(3, SUBTASKS), to(1, 1), new Counts()));
      stages.get(2).add(new ScanStage(context(), subtask, SUBTASKS, to(3, SUBTASKS), new Counts()));
      stages.get(3).add(new IndexStage(context(), to(4, SUBTASKS), new Counts()));
      stages
          .get(4)
          .add(
              new DeleteStage(
                  context(),
                  new Outbox(1, packet -> deliver(packet, committables::accept)),
                  new Counts()));
    }
    stages
        .get(1)
        .add(
            new PlanStage(
                context(),
                lineage,
                null,
                Duration.ZERO,
                false,
                new Outbox(
                    1,
                    packet -> {
                      stages.subList(2, 5).stream()
                          .flatMap(List::stream)
                          .forEach(stage -> deliver(packet, stage::accept));
                      deliver(packet, committables::accept);
                    })));
    stages.stream().flatMap(List::stream).forEach(closer::add);
  }

  /** If a stage is named, only some of its subtasks see the barrier, and none after it. */
  private List<byte[]> barrier(long checkpoint, int abortedAt, Random random) throws IOException {
    for (int stage = 0; stage < stages.size(); stage++) {
      for (Stage subtask : stages.get(stage)) {
        if (stage != abortedAt || random.nextBoolean()) {
          subtask.barrier(checkpoint);
        }
      }
      if (stage == abortedAt) {
        return List.of();
      }
    }
    return committables.take();
  }

  /** From 2, so that three seeds have both formats, both commit sizes and a sort order. */
  static IntStream seeds() {
    return IntStream.range(2, 2 + Integer.getInteger("sluice.seeds", 3));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void anyBarrierMayBeMissedAndAnyCommitLate(int seed) throws IOException {
    Random random = new Random(seed);
    lake = closer.add(Lake.local(folder.resolve("lake")));
    options =
        IngestOptions.builder()
            .partitionBy(null, "part")
            .formatVersion(2 + seed % 2)
            .commitSize(new ByteSize(seed % 3 == 0 ? 500 : 1 << 20))
            .build();
    String lineage = Lineage.fresh();
    join(lineage);
    RoundCommitter committer = new RoundCommitter(context(), 0, counts);
    committer.begin(lineage);
    Router router =
        new Router(
            context(),
            0,
            to(0, SUBTASKS),
            closer.add(new Pacer(context(), 1, demands -> Map.of(), counts)),
            new Counts(),
            null);
    TableWriter writer =
        router.writer(
            SourceTable.of(TABLE, SCHEMA, List.of("id"), SourceTable.Columns.DECLARED),
            IngestSettings.of(options).shapes());
    writer.delete(null, row(0, 0, 0));
    if (seed > 3) {
      lake.table(TABLE).replaceSortOrder().desc("n").commit();
    }

    Map<Long, String> model = new HashMap<>();
    List<byte[]> pending = new ArrayList<>();
    for (int checkpoint = 1; checkpoint <= 14; checkpoint++) {
      for (int event = random.nextInt(80); event > 0; event--) {
        Record row = row(random.nextInt(60), random.nextInt(3), random.nextLong());
        if (random.nextInt(200) == 0) {
          router.truncate(router.open(TABLE, null).orElseThrow());
          model.clear();
        } else if (random.nextInt(4) == 0) {
          writer.delete(null, row);
          model.remove(row.get(0, Long.class));
        } else {
          writer.insert(null, row);
          model.put(row.get(0, Long.class), row.toString());
        }
      }
      router.flush();
      int abortedAt =
          checkpoint == 14 ? -1 : checkpoint % 5 == 0 ? stages.size() : random.nextInt(12);
      pending.addAll(barrier(checkpoint, abortedAt, random));
      if (abortedAt < 0 || abortedAt > 6) {
        for (byte[] json : pending) {
          committer.commit(Notes.Committable.read(json));
        }
        pending.clear();
        assertThat(
                TableRows.current(lake.table(TABLE)).stream()
                    .map(
                        row ->
                            row(
                                    row.get(0, Long.class),
                                    row.get(1, Long.class),
                                    row.get(2, Long.class))
                                .toString()))
            .as("checkpoint %d", checkpoint)
            .containsExactlyInAnyOrderElementsOf(model.values());
      }
    }
    assertThat(counts.redoneDeletes).hasPositiveValue();
  }

  private static Record row(long id, long part, long n) {
    return GenericRecord.create(SCHEMA).copy("id", id, "part", part, "n", n);
  }

  @Test
  void slicesShrinkToWhatCanBeWrittenInTimeAndGrowBack() {
    SliceSize size = new SliceSize(Duration.ofSeconds(8), 256 << 20);
    size.written(100, Duration.ofSeconds(1).toNanos());
    assertThat(size.bytes()).isEqualTo(8 << 20);
    size.written(8 << 20, Duration.ofSeconds(32).toNanos());
    assertThat(size.bytes()).isEqualTo(2 << 20);
    for (int slice = 0; slice < 4; slice++) {
      size.written(size.bytes(), 1);
    }
    assertThat(size.bytes()).isEqualTo(256 << 20);
  }
}
