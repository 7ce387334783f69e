package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.testkit.lake.TableRows;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's own reader looks at the table before, during and after a second copy. */
class TableCopyTest extends IngestFixture {
  private static final SourceTable ITEMS = source("id int, note string", "id");
  private static final List<String> BEFORE = List.of("[1, a]", "[2, b]", "[3, c]");

  @BeforeEach
  void fill() {
    ingest(
        in -> {
          TableWriter items = in.writer(ITEMS);
          items.insert(at(1), row(ITEMS, 1, "a"));
          items.insert(at(2), row(ITEMS, 2, "b"));
          items.insert(at(3), row(ITEMS, 3, "c"));
        });
  }

  private Table stored() {
    return lake.table(TABLE);
  }

  private List<String> shown() {
    return TableRows.current(stored()).stream().map(TableCopyTest::shown).sorted().toList();
  }

  private static String shown(Record row) {
    return row.struct().fields().stream()
        .map(field -> String.valueOf(row.getField(field.name())))
        .toList()
        .toString();
  }

  private List<String> columns() {
    return stored().schema().columns().stream()
        .map(column -> column.fieldId() + " " + column.name() + " " + column.type())
        .toList();
  }

  /** Until the end, readers must have the table as it was. */
  private IngestResult copy(SourceTable as, Map<String, String> renames, Object[]... rows) {
    List<String> columns = columns();
    List<String> before = shown();
    return ingest(
        in -> {
          TableCopy copy = in.copyAgain(TABLE, renames).orElseThrow();
          in.prepare(as);
          for (Object[] values : rows) {
            in.writer(as).insert(null, row(as, values));
            commit(in);
            assertThat(shown()).isEqualTo(before);
            assertThat(columns()).isEqualTo(columns);
          }
          copy.finish();
        });
  }

  private static Object[] of(Object... values) {
    return values;
  }

  @Test
  void onlyTheRowsThatDifferAreWrittenOrDeleted() {
    IngestResult result = copy(ITEMS, Map.of(), of(1, "a"), of(2, "B"), of(4, "d"));
    assertThat(shown()).containsExactly("[1, a]", "[2, B]", "[4, d]");
    assertThat(List.of(result.snapshots(), result.rowsWritten(), result.rowsDeleted()))
        .containsExactly(1L, 2L, 2L);
  }

  @Test
  void aCopyThatChangesNothingCommitsNothing() {
    assertThat(copy(ITEMS, Map.of(), of(1, "a"), of(2, "b"), of(3, "c")).snapshots()).isZero();
    assertThat(shown()).isEqualTo(BEFORE);
  }

  @Test
  void aWiderKeyAndANewNameWriteNoRow() {
    IngestResult result =
        copy(
            source("id long, remark string", "id"),
            Map.of("note", "remark"),
            of(1L, "a"),
            of(2L, "b"),
            of(3L, "c"));
    assertThat(result.rowsWritten() + result.rowsDeleted()).isZero();
    assertThat(columns()).containsExactly("1 id long", "2 remark string");
    assertThat(shown()).isEqualTo(BEFORE);
  }

  @Test
  void aNewTypeAndANewColumnArriveWithTheirValues() {
    copy(source("id int, note long, flag boolean", "id"), Map.of(), of(1, 7L, true));
    assertThat(columns()).containsExactly("1 id int", "3 note long", "4 flag boolean");
    assertThat(shown()).containsExactly("[1, 7, true]");
  }

  @Test
  void anotherKeyOrNoneReplacesAllRowsAtOnce() {
    SourceTable byNote = source("id int, note string", "note");
    copy(byNote, Map.of(), of(1, "a"), of(1, "b"));
    assertThat(shown()).containsExactly("[1, a]", "[1, b]");
    insert(9, byNote, 5, "b");
    assertThat(shown()).containsExactly("[1, a]", "[5, b]");
    for (int round = 0; round < 2; round++) {
      copy(source("id int, note string"), Map.of(), of(1, "a"), of(1, "a"));
      assertThat(shown()).containsExactly("[1, a]", "[1, a]");
    }
  }

  @Test
  void aRenamedColumnTakesThePlaceOfOneThatHadItsName() {
    SourceTable both = source("id int, note string, next string, next_id long", "id");
    insert(4, both, 4, "d", "D", 40L);
    copy(
        source("id long, note string", "id"),
        Map.of("next", "note", "next_id", "id"),
        of(40L, "D"));
    assertThat(columns()).containsExactly("1 id long", "3 note string");
    assertThat(shown()).containsExactly("[40, D]");
  }

  @Test
  void changesReachTheTableMeanwhileUpToOneThatItCannotHold() {
    SourceTable wider = source("id long, remark string, flag boolean", "id");
    long large = 1L << 40;
    ingest(
        in -> {
          TableCopy copy = in.copyAgain(TABLE, Map.of("note", "remark")).orElseThrow();
          TableWriter items = in.writer(wider);
          items.insert(null, row(wider, 1L, "a", true));
          items.insert(null, row(wider, 2L, "b", true));
          items.delete(at(4), row(wider, 1L));
          items.insert(at(5), row(wider, 0L, "new", false));
          items.insert(at(6), row(wider, large, "large", false));
          items.delete(at(7), row(wider, 3L));
          commit(in);
          assertThat(shown()).containsExactly("[0, new]", "[2, b]", "[3, c]");
          copy.finish();
          items.insert(at(8), row(wider, 7L, "after", true));
        });
    assertThat(shown())
        .containsExactly(
            "[0, new, false]", "[" + large + ", large, false]", "[2, b, true]", "[7, after, true]");
  }

  @Test
  void aTruncationDuringTheCopyRemovesWhatWasCopied() {
    ingest(
        in -> {
          TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
          in.writer(ITEMS).insert(null, row(ITEMS, 1, "a"));
          in.truncate(at(4), TABLE);
          in.writer(ITEMS).insert(at(5), row(ITEMS, 2, "b"));
          copy.finish();
        });
    assertThat(shown()).containsExactly("[2, b]");
  }

  @Test
  void aTruncationWaitsForTheCopyIfTheRowsAfterItMust() {
    SourceTable other = source("id int, note long", "id");
    ingest(
        in -> {
          TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
          in.prepare(other);
          in.truncate(at(4), TABLE);
          in.writer(other).insert(at(5), row(other, 2, 7L));
          commit(in);
          assertThat(shown()).isEqualTo(BEFORE);
          copy.finish();
        });
    assertThat(shown()).containsExactly("[2, 7]");
  }

  @Test
  void aRollbackAfterTheComparisonStopsTheCommit() {
    long first = stored().currentSnapshot().snapshotId();
    insert(4, ITEMS, 4, "d");
    try (Ingestion in = open()) {
      TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
      in.writer(ITEMS).insert(null, row(ITEMS, 4, "d"));
      afterCommits(
          0,
          commit -> {
            stored().manageSnapshots().rollbackTo(first).commit();
            commit.run();
          });
      stops(ErrorCode.COMMIT_CONFLICT, copy::finish);
    }
    assertThat(shown()).isEqualTo(BEFORE);
  }

  @Test
  void aPartitionsColumnIsRenamedUnderAStandingCommand() {
    lake.catalog().dropTable(TABLE);
    sourceId = "partitioned";
    options.partitionBy(null, "note");
    insert(1, ITEMS, 1, "a");
    SourceTable renamed = source("id int, remark string", "id");
    copy(renamed, Map.of("note", "remark"), of(1, "a"), of(2, "b"));
    insert(2, renamed, 1, "c");
    assertThat(shown()).containsExactly("[1, c]", "[2, b]");
    assertThat(columns()).containsExactly("1 id int", "2 remark string");
  }

  @Test
  void aCopyThatIsGivenUpLeavesNoTrace() {
    SourceTable other = source("id int, note long", "id");
    Consumer<Ingestion> begin =
        in -> {
          in.copyAgain(TABLE, Map.of()).orElseThrow();
          in.writer(other).insert(null, row(other, 1, 7L));
          stops(ErrorCode.INVALID_ARGUMENT, () -> in.copyAgain(TABLE, Map.of()));
        };
    ingest(begin);
    assertThat(shown()).isEqualTo(BEFORE);
    assertThat(columns()).containsExactly("1 id int", "2 note string");
  }

  @Test
  void aLostReplyToTheCommitDoublesNothing() {
    SourceTable keyless = source("id int, note long");
    ingest(
        in -> {
          TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
          in.writer(keyless).insert(null, row(keyless, 1, 7L));
          afterCommits(
              0,
              commit -> {
                commit.run();
                throw new CommitStateUnknownException(new RuntimeException("no reply"));
              });
          copy.finish();
        });
    assertThat(shown()).containsExactly("[1, 7]");
  }

  @Test
  void anotherWritersColumnIsNeverOverwritten() {
    SourceTable more = source("id int, note string, ours int", "id");
    try (Ingestion in = open()) {
      TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
      in.writer(more).insert(null, row(more, 1, "a", 1));
      stored().updateSchema().addColumn("theirs", Types.StringType.get()).commit();
      stops(ErrorCode.COMMIT_CONFLICT, copy::finish);
    }
    assertThat(shown()).containsExactly("[1, a, null]", "[2, b, null]", "[3, c, null]");
  }

  @Test
  void aTableThatWasRolledBackIsMended() {
    long first = stored().currentSnapshot().snapshotId();
    insert(4, ITEMS, 4, "d");
    stored().manageSnapshots().rollbackTo(first).commit();
    copy(ITEMS, Map.of(), of(1, "a"), of(2, "b"), of(3, "c"));
    insert(5, ITEMS, 5, "e");
    assertThat(shown()).containsExactly("[1, a]", "[2, b]", "[3, c]", "[5, e]");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void aCopyLargerThanTheMemoryEndsEqualToAModel(long seed) {
    memory = ByteSize.mebibytes(8);
    threads = (int) seed;
    Random random = new Random(seed);
    Map<Integer, String> model = new TreeMap<>();
    String padding = "x".repeat(100);
    LongStream.range(0, 20_000).forEach(id -> model.put((int) id, padding + id));
    ingest(in -> model.forEach((id, note) -> in.writer(ITEMS).insert(null, row(ITEMS, id, note))));
    compact(stored(), seed);
    for (int i = 0; i < 200; i++) {
      model.remove(random.nextInt(20_000));
      model.put(random.nextInt(22_000), "changed");
    }
    long changed = model.values().stream().filter("changed"::equals).count();
    IngestResult result =
        ingest(
            in -> {
              TableCopy copy = in.copyAgain(TABLE, Map.of()).orElseThrow();
              TableWriter items = in.writer(ITEMS);
              model.forEach((id, note) -> items.insert(null, row(ITEMS, id, note)));
              copy.finish();
            });
    assertThat(result.rowsWritten()).isEqualTo(changed);
    assertThat(shown())
        .isEqualTo(
            model.entrySet().stream()
                .map(row -> List.of(row.getKey(), row.getValue()).toString())
                .sorted()
                .toList());
  }
}
