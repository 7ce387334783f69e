package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.ErrorCode;
import dev.sluice.connector.Json;
import dev.sluice.flink.internal.RateShares;
import dev.sluice.ingest.internal.Throttle;
import dev.sluice.lake.Lake;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.UUIDUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables, values, memory and pace. */
class SinkTest extends ClusterTest {
  private static final SinkTable KEYED = SinkTable.of("db.t", Changelog.TYPE).key("id");

  private static RowType type(Object... namesAndTypes) {
    return new RowType(
        IntStream.range(0, namesAndTypes.length / 2)
            .mapToObj(
                at ->
                    new RowType.RowField(
                        (String) namesAndTypes[2 * at], (LogicalType) namesAndTypes[2 * at + 1]))
            .toList());
  }

  /** Sends the numbers from 0 through a router. */
  private JobID route(StreamExecutionEnvironment flink, int count, TableRouter<Long> router)
      throws Exception {
    flink
        .fromSequence(0, count - 1)
        .sinkTo(SluiceSink.routed("test", router).catalog(catalog()).build())
        .uid("sink");
    return submit(flink, null);
  }

  @Test
  void subtasksCreateAndWidenManyTablesTogether() throws Exception {
    RowType narrow = type("id", new IntType(false), "n", new IntType());
    RowType wide = type("ID", new IntType(false), "n", new BigIntType(), "more", new IntType());
    finish(
        route(
            flink(3),
            240,
            (number, out) ->
                out.accept(
                    SinkTable.of("db.t" + number % 8, number % 80 < 40 ? narrow : wide).key("id"),
                    number % 80 < 40
                        ? GenericRowData.of(number.intValue(), 1)
                        : GenericRowData.of(number.intValue(), 1L << 40, 2))));
    for (int table = 0; table < 8; table++) {
      int remainder = table;
      assertThat(rows("db.t" + table))
          .isEqualTo(
              IntStream.range(0, 240)
                  .filter(id -> id % 8 == remainder)
                  .mapToObj(id -> id + (id % 80 < 40 ? ",1,null" : ",1099511627776,2"))
                  .sorted()
                  .toList());
    }
  }

  @Test
  void theOldRowOfAnUpdateIsDeletedEvenIfTheKeyChanges() throws Exception {
    finish(
        route(
            flink(1),
            3,
            (number, out) ->
                out.accept(
                    KEYED,
                    GenericRowData.ofKind(
                        RowKind.values()[number.intValue()], number / 2, 0, null))));
    assertThat(rows("db.t")).containsExactly("1,0,null");
  }

  static Stream<Arguments> misfits() {
    return Stream.of(
        Arguments.of(
            new DecimalType(4, 1),
            (Value) () -> DecimalData.fromBigDecimal(new BigDecimal("1.25"), 4, 2)),
        Arguments.of(
            new DecimalType(2, 1),
            (Value) () -> DecimalData.fromBigDecimal(new BigDecimal("10.5"), 4, 1)),
        Arguments.of(new TimestampType(6), (Value) () -> TimestampData.fromEpochMillis(0, 1)),
        Arguments.of(new VarCharType(9), (Value) () -> StringData.fromBytes(new byte[] {-1})),
        Arguments.of(new VarCharType(9), (Value) () -> StringData.fromString("\uD83C")),
        Arguments.of(new BinaryType(2), (Value) () -> new byte[1]),
        Arguments.of(new IntType(false), (Value) () -> null),
        Arguments.of(
            new ArrayType(new IntType(false)),
            (Value) () -> new GenericArrayData(new Integer[] {null})));
  }

  private interface Value extends Supplier<Object>, Serializable {}

  @ParameterizedTest(name = "{0}")
  @MethodSource("misfits")
  void aValueThatItsTypeDoesNotHoldEndsTheJob(LogicalType type, Value value) throws Exception {
    SinkTable table = SinkTable.of("db.t", type("v", type));
    JobID job =
        route(
            flink(
                1,
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "1000"),
            1,
            (number, out) -> out.accept(table, GenericRowData.of(value.get())));
    assertThat(refusal(job, ErrorCode.BAD_ROW)).contains("db.t", "\"v\"");
    assertThat(rows("db.t")).isEmpty();
  }

  @Test
  void aHotPartitionIsSlicedAndManyColdOnesNeedFewOpenFiles() throws Exception {
    AtomicLong mostOpen = new AtomicLong();
    HookedCatalog.beforeDataFile =
        () -> mostOpen.accumulateAndGet(Gauges.sum("sluice-write", "openFiles"), Math::max);
    SinkTable table = KEYED.partitionBy("part");
    finish(
        route(
            flink(3),
            30_000,
            (number, out) ->
                out.accept(
                    table,
                    GenericRowData.of(number, number % 100 == 0 ? number.intValue() : 1, null))));
    Map<Integer, Long> files = new HashMap<>();
    try (CloseableIterable<FileScanTask> all = table("db.t").newScan().planFiles()) {
      all.forEach(file -> files.merge(file.partition().get(0, Integer.class), 1L, Long::sum));
    }
    assertThat(files.remove(1)).isEqualTo(3);
    assertThat(files.values()).hasSize(300).containsOnly(1L);
    assertThat(mostOpen).hasValueBetween(1, 3 * 9);
  }

  @Test
  void slowStorageHoldsTheSourceBackAndFailsNoCheckpoint() throws Exception {
    // All of the rows together would take 8 seconds, where a checkpoint has 6.
    HookedCatalog.beforeDataFile = () -> LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(40));
    SinkTable table = KEYED.partitionBy("part");
    finish(
        route(
            flink(
                1,
                "execution.checkpointing.interval",
                "300ms",
                "execution.checkpointing.timeout",
                "6s",
                "execution.checkpointing.tolerable-failed-checkpoints",
                "0"),
            200,
            (number, out) ->
                out.accept(
                    table,
                    GenericRowData.of(
                        number, number.intValue(), StringData.fromString("x".repeat(50_000))))));
    assertThat(table("db.t").currentSnapshot().summary()).containsEntry("total-records", "200");
    assertThat(table("db.t").snapshots()).as("checkpoints on the way").hasSizeGreaterThan(1);
  }

  @Test
  void theBudgetIsTakenFromManagedMemory() throws Exception {
    for (int mebibytes : new int[] {24, 64}) {
      StreamExecutionEnvironment flink = flink(1);
      changelog(flink)
          .sinkTo(
              SluiceSink.to(KEYED)
                  .catalog(catalog())
                  .memory(MemorySize.ofMebiBytes(mebibytes))
                  .build())
          .uid("sink");
      JobID job = submit(flink, null);
      if (mebibytes == 24) {
        finish(job);
        assertThat(Gauges.sum("sluice-", "budgetBytes")).isCloseTo(24 << 20, within(8L));
      } else {
        assertThat(refusal(job, ErrorCode.BUDGET_TOO_SMALL))
            .contains("taskmanager.memory.managed.size");
      }
    }
  }

  @Test
  void aRateLimitHoldsNoBarrierUpAndIsLiftedWhileTheJobRuns() throws Exception {
    StreamExecutionEnvironment flink = flink(2);
    // Not chained, so that rows queue up before the limit: at 2 a second, an hour of them.
    changelog(flink)
        .map(row -> row, InternalTypeInfo.of(Changelog.TYPE))
        .startNewChain()
        .sinkTo(SluiceSink.to(KEYED).catalog(catalog()).rateLimit("2").build())
        .uid("sink");
    ChangelogSource.allowed = 1200;
    JobID job = submit(flink, null);
    await(() -> Gauges.sum("sluice-route", "throttledMillis") > 1000);
    assertThat(Gauges.sum("sluice-route", "rows")).isLessThan(100);
    reach(job, "db.t", Changelog.upserted(1200));

    ChangelogSource.allowed = 2400;
    lake.table(lake.tables(Namespace.of("_sluice")).get(0))
        .updateProperties()
        .set("sluice.rate-limit", "off")
        .commit();
    await(() -> Gauges.sum("sluice-route", "rows") == 2400 * Changelog.LANES);
    finish(job);
    assertThat(rows("db.t")).isEqualTo(Changelog.upserted(2400));
  }

  @Test
  void routersThatAreHeldUpShareWhatTheOthersLeave() {
    RateShares shares = new RateShares();
    RateShares.Reports all = shares.createAccumulator();
    List<Throttle.Demand> demands =
        List.of(
            new Throttle.Demand(0.1, false),
            new Throttle.Demand(0, false),
            new Throttle.Demand(0.25, true),
            new Throttle.Demand(0.25, true));
    for (int router = 0; router < 4; router++) {
      shares.add(
          Json.write(new RateShares.Report(router, 4, Map.of("limit", demands.get(router)))), all);
    }
    assertThat(shares.getResult(all)).containsExactly(Map.entry("limit", 0.45));
  }

  @Test
  void aTableThatIcebergsSinkWroteIsTakenOverWithItsEqualityDeletesAndUuids() throws Exception {
    Schema schema =
        new Schema(
            NestedField.required(1, "id", Types.UUIDType.get()),
            NestedField.optional(2, "n", Types.IntegerType.get()));
    Table table = lake.catalog().createTable(Lake.tableName("db.t"), schema);
    for (int version = 0; version < 2; version++) {
      DataWriter<Record> rows =
          Parquet.writeData(
                  table.io().newOutputFile(table.location() + "/data/rows" + version + ".parquet"))
              .forTable(table)
              .createWriterFunc(GenericParquetWriter::create)
              .build();
      EqualityDeleteWriter<Record> keys =
          Parquet.writeDeletes(
                  table.io().newOutputFile(table.location() + "/data/keys" + version + ".parquet"))
              .forTable(table)
              .rowSchema(schema.select("id"))
              .equalityFieldIds(1)
              .createWriterFunc(GenericParquetWriter::create)
              .buildEqualityWriter();
      try (rows;
          keys) {
        for (long id = version; id < 4; id++) {
          rows.write(GenericRecord.create(schema).copy("id", new UUID(0, id), "n", version));
          keys.write(GenericRecord.create(schema.select("id")).copy("id", new UUID(0, id)));
        }
      }
      table.newRowDelta().addRows(rows.toDataFile()).addDeletes(keys.toDeleteFile()).commit();
    }
    SinkTable target =
        SinkTable.of("db.t", type("id", new BinaryType(false, 16), "n", new IntType())).key("id");
    finish(
        route(
            flink(2),
            2,
            (number, out) ->
                out.accept(
                    target,
                    GenericRowData.ofKind(
                        number == 0 ? RowKind.INSERT : RowKind.DELETE,
                        UUIDUtil.convert(new UUID(0, number + 1)),
                        7))));
    assertThat(rows("db.t"))
        .containsExactly(new UUID(0, 0) + ",0", new UUID(0, 1) + ",7", new UUID(0, 3) + ",1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyThatTwoSubtasksChangeEndsTheJob(boolean deletes) throws Exception {
    StreamExecutionEnvironment flink = flink(2);
    flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
    flink
        .fromData(0L)
        .union(flink.fromData(1L))
        .sinkTo(
            SluiceSink.<Long>routed(
                    "test",
                    (number, out) ->
                        out.accept(
                            KEYED,
                            GenericRowData.ofKind(
                                deletes && number == 1 ? RowKind.DELETE : RowKind.INSERT,
                                7L,
                                0,
                                null)))
                .catalog(catalog())
                .build())
        .uid("sink");
    assertThat(refusal(submit(flink, null), ErrorCode.UNSUPPORTED)).contains("db.t", "keyBy");
    assertThat(rows("db.t")).isEmpty();
  }

  @Test
  void eachInputOfAUnionKeepsItsOrder() throws Exception {
    StreamExecutionEnvironment flink = flink(3);
    DataStream<Long> ordered = flink.fromSequence(0, 29_999).setParallelism(1);
    flink
        .fromSequence(-3, -1)
        .union(ordered)
        .sinkTo(
            SluiceSink.<Long>routed(
                    "test",
                    (number, out) ->
                        out.accept(
                            KEYED,
                            GenericRowData.ofKind(
                                number > 0 && number % 2 == 1 ? RowKind.DELETE : RowKind.INSERT,
                                number < 0 ? number : number / 2,
                                0,
                                null)))
                .catalog(catalog())
                .build())
        .uid("sink");
    finish(submit(flink, null));
    assertThat(rows("db.t")).containsExactly("-1,0,null", "-2,0,null", "-3,0,null");
  }

  @Test
  void rowsThatAreOnTheirWayKeepTheirPartitionWhenItsColumnIsWidened() throws Exception {
    finish(
        route(
            flink(1),
            2,
            (number, out) -> {
              int digits = number == 0 ? 12 : 20;
              out.accept(
                  SinkTable.of(
                          "db.t",
                          type(
                              "d",
                              new DecimalType(digits, 2),
                              "f",
                              number == 0 ? new FloatType() : new DoubleType()))
                      .partitionBy("d, f"),
                  GenericRowData.of(
                      DecimalData.fromBigDecimal(BigDecimal.ONE, digits, 2),
                      number == 0 ? (Object) 0.5f : (Object) 0.5));
            }));
    try (CloseableIterable<Record> found =
        IcebergGenerics.read(table("db.t"))
            .where(Expressions.equal("d", new BigDecimal("1.00")))
            .where(Expressions.equal("f", 0.5))
            .build()) {
      assertThat(found).hasSize(2);
    }
  }

  @Test
  void theLimitIsForAllSubtasksTogether() throws Exception {
    StreamExecutionEnvironment flink = flink(3);
    changelog(flink)
        .sinkTo(SluiceSink.to(KEYED).catalog(catalog()).rateLimit("300").build())
        .uid("sink");
    JobID job = submit(flink, null);
    checkpoint(job);
    long started = System.nanoTime();
    ChangelogSource.allowed = 200;
    await(() -> Gauges.sum("sluice-route", "rows") == 200 * Changelog.LANES);
    // A slow machine only makes it longer. With the whole limit for each subtask it would be a
    // third of four seconds.
    assertThat(Duration.ofNanos(System.nanoTime() - started)).isGreaterThan(Duration.ofSeconds(3));
  }

  @Test
  void aSecretMustComeFromTheEnvironment() {
    assertThatThrownBy(
            () ->
                SluiceSink.to(KEYED)
                    .catalog(Map.of("uri", "http://127.0.0.1:1", "token", "hush"))
                    .build())
        .hasMessageContaining("env:NAME")
        .hasMessageNotContaining("hush");
  }
}
