package dev.sluice.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.changes.DeleteLookup;
import dev.sluice.deliver.ArrowRecords;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.DeliveryPlan;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.TaggedRows;
import dev.sluice.deliver.Window;
import dev.sluice.testkit.lake.RandomHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every sink must do. */
abstract class SinkContract extends DeliveryFixture {
  private static final Schema TAGGED =
      new Schema(
          Stream.concat(
                  Orders.COLUMNS.stream(),
                  Stream.of(
                      NestedField.optional(3, TaggedRows.CHANGE_TYPE, Types.StringType.get())))
              .toList(),
          Set.of(1));

  private Store store;

  abstract Store openStore();

  @BeforeEach
  void open() {
    store = openStore();
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Override
  TableSink sink() {
    return store.sink(target);
  }

  @Override
  List<Map<String, String>> targetRows() {
    return store.rows(target);
  }

  @Test
  void sendsEverythingOnceAndThenOnlyWhatChanged() throws IOException {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 200);
    assertThat(deliver().rows()).isEqualTo(200);
    assertThat(deliver().rows()).isZero();
    orders.append(200, 210);
    assertThat(deliver().rows()).isEqualTo(10);
    orders.compact(0, 210);
    DeliveryResult compaction = deliver();
    assertThat(compaction.rows()).isZero();
    assertThat(compaction.to().snapshotId()).hasValue(orders.head());
    orders.overwrite(5, 212, "new");
    assertThat(deliver().rows()).as("five deletes and two inserts").isEqualTo(7);
    assertInStep();
  }

  @Test
  void aTableWithoutSnapshotsGivesAnEmptyTarget() {
    Orders orders = create(Orders.KEYED);
    assertThat(deliver().to().snapshotId()).isEmpty();
    assertInStep();
    orders.append(0, 3);
    deliver();
    assertInStep();
  }

  @Test
  void aWindowThatComesRoundAgainIsSentAgain() {
    Orders orders = create(Orders.KEYED);
    long first = orders.append(0, 10);
    deliver();
    long second = orders.overwrite(5, 15, "changed");
    for (long snapshot : List.of(second, first, second)) {
      orders.table().refresh();
      orders.table().manageSnapshots().setCurrentSnapshot(snapshot).commit();
      assertThat(deliver().rows()).isEqualTo(15);
      assertInStep();
    }
  }

  @Test
  void followsTheChosenBranch() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    orders.appendOn("audit", 10, 15);
    orders.append(20, 30);
    deliver(options().branch("audit"));
    orders.appendOn("audit", 15, 16);
    deliver();
    assertThat(targetRows()).hasSize(16);
  }

  @Test
  void aBacklogGoesInSeveralWindows() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    for (int i = 1; i <= 6; i++) {
      orders.append(i * 10, i * 10 + 10);
    }
    DeliveryResult result = deliver(options().maxWindowRows(20));
    assertThat(result.windows()).isEqualTo(3);
    assertThat(result.snapshots()).isEqualTo(6);
    assertInStep();
  }

  @Test
  void appendModeKeepsCopiesAndRefusesADeleteBeforeSendingAnything() {
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 50);
    orders.append(0, 50);
    Cursor cursor = deliver().to();
    assertThat(cursor.mode()).isEqualTo(DeliveryMode.APPEND);
    assertInStep();
    orders.overwrite(1, 400, "new");
    assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver);
    assertThat(targetRows()).hasSize(100);
    assertThat(deliverer().status().get(0).cursor()).hasValue(cursor);

    assertThat(deliver(options().fullReload(true)).fullReload()).isTrue();
    orders.append(400, 410);
    deliver();
    assertInStep();
  }

  @Test
  void tooMuchRereadingIsRefusedFromMetadataAlone() throws IOException {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 100);
    deliver();
    orders.overwrite(0, 90, "changed");
    Path data = Path.of(orders.table().location().replace("file:", ""), "data");
    Path away = Files.move(data, folder.resolve("away"));

    assertThat(
            assertFails(ErrorCode.FULL_RELOAD_NEEDED, () -> deliver(options().maxRereadRows(99))))
        .contains("--max-reread-rows", "100 existing rows", "--full-reload");
    assertThat(deliverer().plan(TABLE, sink(), options().maxRereadRows(99).build()).refusal())
        .isPresent();
    assertThat(deliverer().status().get(0).refusal()).isPresent();
    assertThat(deliverer().status().get(0).snapshotsBehind()).hasValue(1);

    Files.move(away, data);
    deliver(options().maxRereadRows(100));
    assertInStep();
    assertThat(deliverer().status().get(0).refusal()).isEmpty();
  }

  @Test
  void theSinkItselfRefusesAMarkedWindow() throws IOException {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    orders.overwrite(0, 5, "changed");
    Window marked = deliverer().plan(TABLE, sink(), options().maxRereadRows(0).build()).window();
    try (TableSink.Session session = sink().open(marked.notes())) {
      assertThatThrownBy(() -> session.begin(marked)).hasMessageContaining("--max-reread-rows");
    }
  }

  @Test
  void tagsKeepTheCursorsSnapshotFromExpiring() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    orders.overwrite(3, 12, "second");
    orders.overwrite(6, 20, "third");
    orders.expireAll();
    deliver();
    assertInStep();
    assertThat(
            lake.table(TABLE).refs().values().stream()
                .filter(SnapshotRef::isTag)
                .map(SnapshotRef::snapshotId))
        .containsExactly(orders.head());
  }

  @Test
  void anExpiredCursorNeedsAReload() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver(options().pin(false));
    assertThat(lake.table(TABLE).refs()).containsOnlyKeys("main");
    orders.overwrite(3, 12, "second");
    orders.overwrite(6, 20, "third");
    orders.expireAll();
    assertThat(assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver)).contains("expired");
    deliver(options().fullReload(true));
    assertInStep();
  }

  @Test
  void aTableThatWasCreatedAgainNeedsAReload() {
    create(Orders.KEYED).append(0, 10);
    deliver();
    lake.catalog().dropTable(TABLE);
    create(Orders.KEYED).append(5, 8);
    assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver);
    deliver(options().fullReload(true));
    assertInStep();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DROP TABLE %s", "TRUNCATE TABLE %s"})
  void aTargetThatLostItsRowsNeedsAReload(String statement) {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    store.execute(statement, target);
    orders.append(10, 20);
    assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver);
    deliver(options().fullReload(true));
    assertInStep();
  }

  @Test
  void anEmptyTargetLendsItsKey() {
    store.createKeyed(target);
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 10);
    assertThat(deliver().to().mode()).isEqualTo(DeliveryMode.UPSERT);
    orders.overwrite(5, 12, "changed");
    deliver();
    assertInStep();
  }

  @Test
  void aTargetWithRowsAndNoCursorNeedsTheUsersWord() {
    fillFromElsewhere("INSERT 0 new 0", "INSERT 1 new 1");
    Orders orders = create(Orders.KEYED);
    long held = orders.append(0, 2);
    orders.append(2, 9);
    assertThat(assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver))
        .contains("--from-snapshot", "--full-reload");
    assertThat(deliver(options().fromSnapshot(OptionalLong.of(held))).rows()).isEqualTo(7);
    assertInStep();
  }

  @Test
  void fromNoSnapshotSendsEverythingOnTop() {
    fillFromElsewhere("INSERT 0 old", "INSERT 99 theirs");
    create(Orders.KEYED).append(0, 2);
    deliver(options().fromSnapshot(OptionalLong.empty()));
    assertThat(names()).containsExactlyInAnyOrder("new 0", "new 1", "theirs");
  }

  @Test
  void aRepeatedKeyIsRefused() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    orders.append(9, 12);
    assertFails(ErrorCode.DUPLICATE_KEY, this::deliver);
    orders.overwrite(0, 12, "mended");
    deliver(options().fullReload(true));
    assertInStep();
  }

  @ParameterizedTest
  @EnumSource(DeleteLookup.class)
  void removingOneOfTwoRowsWithAKeyKeepsTheOtherIfItIsLookedUp(DeleteLookup lookup) {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    long copies = orders.append(5, 12);
    deliver();
    orders.remove(copies);

    assertThat(
            deliver(lookup == DeleteLookup.AUTO ? options() : options().lookUpDeletes(lookup))
                .rows())
        .isEqualTo(7);
    assertThat(targetRows()).hasSize(lookup == DeleteLookup.OFF ? 5 : 10);
  }

  @Test
  void aWindowKeepsItsLookupAcrossACrash() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 300);
    deliver();
    for (int step = 0; ; step++) {
      long copies = orders.append(100, 400);
      deliver();
      orders.remove(copies);
      boolean crashed = crashAt(step, options());
      boolean journalled = deliverer().plan(TABLE, sink(), options().build()).isUnfinished();
      deliver(options().lookUpDeletes(journalled ? DeleteLookup.OFF : DeleteLookup.AUTO));
      assertInStep("step " + step);
      if (!crashed) {
        break;
      }
    }
  }

  @Test
  void aMendBeyondTheRefusedWindowHelps() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    orders.overwrite(0, 10, "first");
    orders.append(0, 1);
    orders.table().rewriteManifests().clusterBy(file -> 1).commit();
    assertThat(assertFails(ErrorCode.DUPLICATE_KEY, this::deliver)).contains("--full-reload");

    orders.overwrite(0, 10, "mended");
    DeliveryResult result = deliver();
    assertThat(List.of(result.windows(), result.snapshots(), result.rows()))
        .containsExactly(1L, 4L, 10L);
    assertInStep();
  }

  @Test
  void aBacklogIsCutToStayUnderTheLimitOfRereading() {
    Orders orders = create(Orders.KEYED);
    List<Long> appends = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      appends.add(orders.append(i * 10, i * 10 + 10));
    }
    deliver();
    appends.subList(0, 4).forEach(orders::remove);

    assertThat(deliver(options().maxRereadRows(20)).windows()).isEqualTo(2);
    assertInStep();
  }

  @Test
  void aPlanChangesNothing() {
    create(Orders.KEYED).append(0, 10);
    DeliveryPlan plan = deliverer().plan(TABLE, sink(), options().build());
    assertThat(plan.addedRows()).isEqualTo(10);
    assertThat(plan.statements()).anyMatch(statement -> statement.matches("(?s)CREATE .*TABLE .*"));
    assertThat(state).doesNotExist();
    assertThat(lake.table(TABLE).refs()).containsOnlyKeys("main");
    assertThatThrownBy(this::targetRows).isInstanceOf(AssertionError.class);
  }

  @Test
  void aSecondDelivererIsRefused() throws IOException {
    create(Orders.KEYED).append(0, 10);
    try (Delivery first = deliverer().open(TABLE, sink(), options().build())) {
      assertFails(ErrorCode.STATE_LOCKED, this::deliver);
      first.run(Progress.NONE);
    }
    assertInStep();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCrashAtAnyStepIsFinishedThoughTheTableAndTheChunkSizeChange(boolean keyed) {
    Orders orders = create(keyed ? Orders.KEYED : Orders.KEYLESS);
    long next = 0;
    int step = 0;
    for (boolean crashed = true; crashed; step++) {
      orders.append(next, next + 150);
      crashed = crashAt(step, options());
      orders.append(next + 150, next + 155);
      next += 155;
      deliver(options().chunkSize(ByteSize.kibibytes(13)));
      assertInStep("step " + step);
    }
    assertThat(step).isGreaterThan(5);
  }

  @Test
  void readersSeeNothingOfAReloadUntilAllOfItIsThere() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 100);
    deliver();
    int step = 0;
    for (boolean crashed = true; crashed; step++) {
      List<String> before = names();
      orders.overwrite(step, step + 100, "round " + step);
      crashed = crashAt(step, options().fullReload(true));
      List<String> seen = names();
      deliver(options().fullReload(true));
      assertInStep("step " + step);
      assertThat(seen).isIn(before, names());
    }
    assertThat(step).isGreaterThan(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lostOrOlderStateNeverDoublesRows(boolean pin) throws IOException {
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 10);
    deliver(options().pin(pin));
    Path older = copyOfState();
    orders.append(10, 20);
    deliver(options().pin(pin));
    orders.append(20, 30);

    for (Path other : List.of(older, folder.resolve("lost"))) {
      state = other;
      SluiceException refusal =
          catchThrowableOfType(SluiceException.class, () -> deliver(options().pin(pin)));
      if (refusal == null) {
        assertInStep();
      } else {
        assertThat(refusal.code()).isIn(ErrorCode.STATE_STALE, ErrorCode.FULL_RELOAD_NEEDED);
        assertThat(targetRows()).hasSize(20);
      }
    }
    deliver(options().pin(pin).fullReload(true));
    assertInStep();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void randomHistoriesWithCrashesEndEqual(long seed) {
    Random random = new Random(seed);
    int version = 2 + (int) (seed % 2);
    RandomHistory history =
        seed == 4
            ? RandomHistory.appendOnly(lake.catalog(), TABLE, version, seed)
            : RandomHistory.keyed(lake.catalog(), TABLE, version, seed);
    List<String> steps = new ArrayList<>();
    for (int round = 0; round < 10; round++) {
      for (int commits = random.nextInt(4); commits >= 0; commits--) {
        history.table().refresh();
        steps.add(history.step());
      }
      if (round == 9 || !crashAt(random.nextInt(14), options())) {
        deliver();
        assertInStep(steps);
      }
    }
  }

  /** Leaves rows in the target, and no cursor. */
  private void fillFromElsewhere(String... changes) {
    send("0", "1", changes);
    loseState();
    if (sink().keepsCursor()) {
      store.execute("DROP SCHEMA _sluice CASCADE", target);
    }
  }

  private List<String> names() {
    return targetRows().stream().map(row -> row.get("name")).sorted().toList();
  }

  /** Each change is a tag, an id and perhaps a name. */
  private DeliveryResult send(String from, String to, String... changes) {
    List<Record> records = new ArrayList<>();
    for (String change : changes) {
      String[] parts = change.split(" ", 3);
      Record record = GenericRecord.create(TAGGED);
      record.set(0, Long.valueOf(parts[1]));
      record.set(1, parts.length > 2 ? parts[2] : null);
      record.set(2, parts[0]);
      records.add(record);
    }
    return deliverer()
        .deliver(
            TaggedRows.of("stream", from, to, TAGGED, records),
            sink(),
            options().build(),
            Progress.NONE);
  }

  @Test
  void theLastTaggedActionForAKeyWins() {
    send("0", "1", "INSERT 1 a", "INSERT 2 b", "INSERT 3 c", "INSERT 4 d", "UPDATE 4 e");
    assertThat(names()).containsExactly("a", "b", "c", "e");
    DeliveryResult result =
        send(
            "1",
            "2",
            "UPDATE_BEFORE 1 a",
            "UPDATE_AFTER 1 f",
            "UPDATE_BEFORE 2 b",
            "UPDATE_AFTER 20 g",
            "DELETE 3",
            "DELETE 4",
            "INSERT 4 h",
            "INSERT 5 i",
            "DELETE 5");
    assertThat(names()).containsExactly("f", "g", "h");
    assertThat(result.to().position()).hasValue("2");
  }

  @Test
  void anUpdateBeforeDeletesOnlyWhenItIsCertainlyPaired() {
    send("0", "1", "INSERT 1 a", "INSERT 2 b", "INSERT 3 c", "UPDATE_BEFORE 3", "UPDATE 4 d");
    assertThat(names()).containsExactly("a", "b", "d");
    send("1", "2", "UPDATE_AFTER 1 e", "UPDATE_BEFORE 1", "UPDATE_AFTER 2 f", "UPDATE_BEFORE 2");
    assertThat(names()).containsExactly("d", "e", "f");
    send("2", "3", "UPDATE_BEFORE 1", "UPDATE_BEFORE 2", "UPDATE_AFTER 1 g", "UPDATE_AFTER 2 h");

    for (String[] unpaired :
        new String[][] {
          {"UPDATE_BEFORE 1"},
          {"UPDATE_BEFORE 1", "INSERT 7 x", "UPDATE 2 x"},
          {"INSERT 7 x", "UPDATE_BEFORE 7"},
          {"UPDATE_BEFORE 1", "UPDATE_AFTER 1 x", "UPDATE_BEFORE 1"}
        }) {
      assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("3", "4", unpaired)))
          .contains("directly before");
    }
    assertThat(names()).containsExactly("d", "g", "h");
  }

  @Test
  void nestedRecordsAreReadByName() {
    Types.StructType place =
        Types.StructType.of(
            NestedField.optional(5, "lat", Types.IntegerType.get()),
            NestedField.optional(6, "lon", Types.IntegerType.get()));
    Schema schema =
        new Schema(
            List.of(
                Orders.COLUMNS.get(0),
                NestedField.optional(2, "places", Types.ListType.ofOptional(4, place)),
                TAGGED.findField(3)),
            Set.of(1));
    Function<Record, DeliveryResult> send =
        given ->
            deliverer()
                .deliver(
                    TaggedRows.of(
                        "stream",
                        "0",
                        "1",
                        schema,
                        List.of(
                            GenericRecord.create(schema)
                                .copy(
                                    "id",
                                    1L,
                                    "places",
                                    List.of(given),
                                    TaggedRows.CHANGE_TYPE,
                                    "INSERT"))),
                    sink(),
                    options().build(),
                    Progress.NONE);

    Record lacking = GenericRecord.create(Types.StructType.of(place.field("lon"))).copy("lon", 2);
    assertFails(ErrorCode.WINDOW_REFUSED, () -> send.apply(lacking));
    send.apply(
        GenericRecord.create(Types.StructType.of(place.field("lon"), place.field("lat")))
            .copy("lat", 1, "lon", 2));
    assertThat(targetRows().get(0).get("places")).matches(".*lat\\W+1\\W+lon\\W+2.*");
  }

  @Test
  void taggedWindowsMustBeKnownInOrderAndTheSameOnReplay() {
    send("0", "1", "INSERT 1 a");
    assertThat(send("0", "1", "INSERT 1 a").rows()).isZero();
    assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("0", "1", "INSERT 1 b")))
        .contains("other rows");
    assertThat(assertFails(ErrorCode.WINDOW_REFUSED, () -> send("5", "6", "INSERT 2 b")))
        .contains("does not start");
    assertThat(
            assertFails(ErrorCode.WINDOW_REFUSED, () -> send("1", "2", "INSERT 2 b", "UPSERT 3 c")))
        .contains("Row 2", "UPSERT");
    assertThat(
            assertFails(
                ErrorCode.WINDOW_REFUSED,
                () -> send("1", "2", "INSERT 2 half" + Character.highSurrogate(0x1F600))))
        .contains("Row 1", "not exactly a string");
    assertThat(names()).containsExactly("a");
    send("1", "2", "INSERT 2 b");
    assertThat(names()).containsExactly("a", "b");
  }

  @Test
  void arrowBatchesArriveLikeRecords() {
    try (RootAllocator memory = new RootAllocator();
        BigIntVector ids = new BigIntVector("id", memory);
        VarCharVector names = new VarCharVector("name", memory);
        VarCharVector tags = new VarCharVector(TaggedRows.CHANGE_TYPE, memory);
        VectorSchemaRoot batch = VectorSchemaRoot.of(tags, ids, names)) {
      List<String> changes = List.of("INSERT", "INSERT", "DELETE", "UPDATE");
      for (int row = 0; row < changes.size(); row++) {
        ids.setSafe(row, row % 2);
        names.setSafe(row, ("né " + row).getBytes(UTF_8));
        tags.setSafe(row, changes.get(row).getBytes(UTF_8));
      }
      batch.setRowCount(changes.size());
      TaggedRows rows =
          TaggedRows.of(
              "stream", "0", "1", Orders.KEYED, ArrowRecords.of(Orders.KEYED, List.of(batch)));
      deliverer().deliver(rows, sink(), options().build(), Progress.NONE);

      names.setSafe(3, new byte[] {'n', (byte) 0xE9});
      TaggedRows latin =
          TaggedRows.of(
              "stream", "1", "2", Orders.KEYED, ArrowRecords.of(Orders.KEYED, List.of(batch)));
      assertThat(
              assertFails(
                  ErrorCode.WINDOW_REFUSED,
                  () -> deliverer().deliver(latin, sink(), options().build(), Progress.NONE)))
          .contains("not UTF-8");
    }
    assertThat(names()).containsExactly("né 3");
  }
}
