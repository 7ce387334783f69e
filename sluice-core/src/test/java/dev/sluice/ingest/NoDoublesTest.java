package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.lake.Lake;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.Loader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table with no key has nothing but Sluice's care to keep a row from coming twice. */
class NoDoublesTest extends FileFixture {
  private static final long MINUTE = 60_000_000;

  /** The time is the connector's, in microseconds. */
  private static String insert(char op, String source, long time, String value) {
    return json(
        "{'after':{'v':'%s'},'source':{'db':'db','table':'t',%s},'op':'%s','ts_ms':%d,'ts_us':%d}\n"
            .formatted(value, source, op, time / 1000, time));
  }

  private static String mysql(int pos, int row) {
    return "'file':'binlog.000002','pos':%d,'row':%d,'ts_ms':%d".formatted(pos, row, pos);
  }

  private static String postgres(int commit, int lsn) {
    return "'sequence':'[\\'%d\\',\\'%d\\']','lsn':%d,'ts_ms':%d"
        .formatted(commit, lsn, lsn, commit);
  }

  private static String read(int lsn, String marker, String value) {
    return insert('r', "'lsn':%d,'snapshot':'%s'".formatted(lsn, marker), 1, value);
  }

  private IngestResult add(String... lines) {
    return ingest(append("events.json", String.join("", lines)));
  }

  @Test
  void aResentInsertIsSkippedAndAnEqualRowIsNot() {
    add(insert('c', mysql(10, 0), 1, "a"), insert('c', mysql(10, 1), 2, "a"));
    IngestResult result =
        add(
            insert('c', mysql(10, 0), MINUTE, "a"),
            insert('c', mysql(10, 1), MINUTE + 1, "a"),
            insert('c', mysql(20, 0), MINUTE + 2, "a"),
            insert('c', mysql(20, 0), MINUTE + 2, "a"));
    assertThat(result.skipped()).isEqualTo(3);
    assertThat(rows()).containsExactly("a", "a", "a");
  }

  @Test
  void aResentTruncationDoesNotLoseTheInsertsAfterIt() {
    for (long time : List.of(1L, MINUTE)) {
      add(
          insert('c', mysql(10, 0), time, "before"),
          event('t', "null", "null"),
          insert('c', mysql(30, 0), time + 1, "after"));
      assertThat(rows()).containsExactly("after");
    }
  }

  /** As MySQL's connector sent them before version 1.5, and ReadToInsertEvent does. */
  @Test
  void aSnapshotThatComesAsInsertsKeepsItsEqualRows() {
    String row = insert('c', mysql(154, 0) + ",'snapshot':'true'", 0, "a");
    add(row, row, insert('c', mysql(200, 0) + ",'snapshot':'false'", 0, "b"));
    assertThat(rows()).containsExactly("a", "a", "b");
    stops(ErrorCode.SNAPSHOT_NEEDED, () -> add(row));
  }

  /** The statements of a compressed transaction share a position. */
  @Test
  void equalRowsOfTwoTablesAtOnePositionBothArrive() {
    String row = insert('c', mysql(10, 0), 1, "a");
    add(row, row.replace("\"t\"", "\"u\""));
    assertThat(rows("db.u", "v")).containsExactly("a");
  }

  @Test
  void rowsThatDifferInWhereTheirNullIsAreNotEqual() {
    String row = insert('c', postgres(5, 30), 0, "a");
    add(
        row.replace("{\"v\"", "{\"w\":null,\"v\""),
        row.replace("\"v\":\"a\"", "\"w\":\"a\",\"v\":null"));
    assertThat(rows("db.t", "v", "w")).containsExactly("NULL,a", "a,NULL");
  }

  /** PostgreSQL gives the rows of a COPY one position for each page. */
  @Test
  void equalRowsAtOnePositionAreCounted() {
    add(
        insert('c', postgres(5, 30), 1, "first"),
        insert('c', postgres(40, 10), 2, "a"),
        insert('c', postgres(40, 10), 3, "a"));
    add(
        insert('c', postgres(5, 30), MINUTE, "first"),
        insert('c', postgres(40, 10), MINUTE + 1, "a"),
        insert('c', postgres(40, 10), MINUTE + 2, "a"),
        insert('c', postgres(40, 10), MINUTE + 3, "a"));
    assertThat(rows()).containsExactly("a", "a", "a", "first");

    assertThat(
            stops(ErrorCode.BAD_EVENT, () -> add(insert('c', postgres(40, 10), 2 * MINUTE, "a"))))
        .contains("line 8", "sent again");
  }

  @Test
  void aResendFromTooFarBackIsABadEventAndANewLogIsNot() {
    String many =
        IntStream.rangeClosed(1, 5000)
            .mapToObj(pos -> insert('c', mysql(pos, 0), pos, "v" + pos))
            .collect(Collectors.joining());
    add(many);
    assertThat(stops(ErrorCode.BAD_EVENT, () -> add(many))).contains("line 5001", "--dead-letter");
    options.deadLetter(Lake.tableName("db.bad"));
    add(insert('c', "'file':'binlog.000001','pos':4,'row':0,'ts_ms':9000", MINUTE, "failed over"));
    assertThat(rows()).hasSize(5001).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(strings = {"marked", "after the last", "after an insert", "begun again"})
  void aNewSnapshotIsRefusedUntilTheTableIsEmptied(String sign) {
    options.deadLetter(Lake.tableName("db.bad"));
    add(
        read(1, "true", "a"),
        read(1, sign.equals("after the last") ? "last" : "true", "a"),
        sign.equals("after an insert") ? insert('c', postgres(1, 2), 2, "b") : "");
    List<String> before = rows();
    assertThat(before).startsWith("a", "a");
    int lsn = sign.equals("begun again") ? 9 : 1;
    String again =
        read(lsn, sign.equals("marked") ? "first" : "true", "a") + read(lsn, "last", "c");
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> add(again))).contains("db.t", "snapshot");
    assertThat(rows()).isEqualTo(before);

    table().newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    add();
    assertThat(rows()).containsExactly("a", "c");
  }

  @Test
  void aTableWithAKeyTakesANewSnapshot() {
    options.key(null, List.of("v"));
    add(read(1, "last", "a"), read(2, "first", "a"), read(2, "last", "b"));
    assertThat(rows()).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMovedFileIsRefusedUntilItHasItsOldName(boolean plain) throws IOException {
    if (plain) {
      options.table(TABLE);
    }
    String first = plain ? "v\na\n" : event('c', "null", "{'v':'a'}");
    String second = plain ? "b\n" : event('c', "null", "{'v':'b'}");
    Path old = append("old", first).toRealPath();
    ingest(old);
    Files.move(old, folder.resolve("new"));
    Path moved = append("new", second);
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThat(stops(ErrorCode.ALREADY_LOADED, () -> ingest(moved)))
          .contains("--source-id 'file:" + old + "'");
    }
    options.sourceId("file:" + old);
    ingest(moved);
    assertThat(rows()).containsExactly("a", "b");
  }

  @Test
  void theRefusalComesBeforeATableWithAKeyGoesBack() throws IOException {
    options.key(Lake.tableName("db.keyed"), List.of("id"));
    add(
        event("keyed", 'c', "null", "{'id':1,'v':'old'}"),
        event('c', "null", "{'v':'a'}"),
        event("keyed", 'u', "null", "{'id':1,'v':'new'}"));
    Path moved = Files.move(folder.resolve("events.json"), folder.resolve("moved.json"));
    stops(ErrorCode.ALREADY_LOADED, () -> ingest(moved));
    assertThat(rows("db.keyed", "v")).containsExactly("new");
  }

  @Test
  void aMovedFolderIsRefusedAndOtherFilesAreNot() throws IOException {
    options.table(TABLE);
    append("in/0.csv", "v\n");
    append("in/1.csv", "v\na\n");
    ingest(folder.resolve("in"));
    append("in/2.csv", "v\nb\n");
    append("in/3.csv", "v\nb\nd\n");
    ingest(folder.resolve("in"));
    ingest(append("other.csv", "v\nc\na\n"));
    Path moved = Files.move(folder.resolve("in"), folder.resolve("moved"));
    stops(ErrorCode.ALREADY_LOADED, () -> ingest(moved));
    assertThat(rows()).containsExactly("a", "a", "b", "b", "c", "d");
  }

  @Test
  void aCopyBesideItsOriginalIsRefused() throws IOException {
    options.table(TABLE);
    Path original = append("in/day.csv", "v\na\n");
    ingest(folder.resolve("in"));
    Files.copy(original, folder.resolve("in/second.csv"));
    assertThat(stops(ErrorCode.ALREADY_LOADED, () -> ingest(folder.resolve("in"))))
        .contains("day.csv");
    assertThat(rows()).containsExactly("a");
  }

  @Test
  void aFileThatWasLoadedIsRefusedAlsoWhenItHasGrown() {
    options.table(TABLE);
    Path file = append("day.csv", "v\na\n");
    new Loader(lake, new Resources(MemoryBudget.of(ByteSize.mebibytes(32)), 1, spill()))
        .load(LoadRequest.into(TABLE).input(file).build(), Progress.NONE);
    stops(ErrorCode.ALREADY_LOADED, () -> ingest(file));
    append("day.csv", "b\n");
    stops(ErrorCode.ALREADY_LOADED, () -> ingest(file));
    ingest(append("next.csv", "v\nc\n"));
    assertThat(rows()).containsExactly("a", "c");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileThatWasRotatedAndCompressedIsRefused(boolean keyed) throws IOException {
    options.table(TABLE).key(null, keyed ? List.of("id") : List.of());
    Path log = append("in/log.csv", "id,v\n1,old\n");
    append("in/more.csv", "id,v\n1,new\n");
    ingest(folder.resolve("in"));
    List<String> before = rows();
    Files.delete(log);
    file("in/log.1.csv.zst", Zstd.compress("id,v\n1,old\n2,late\n".getBytes(UTF_8)));
    assertThat(stops(ErrorCode.ALREADY_LOADED, () -> ingest(folder.resolve("in"))))
        .contains("log.1.csv.zst", "log.csv");
    assertThat(rows()).isEqualTo(before);
  }

  @Test
  void aStreamWithNoIdIsNotTakenTwice() {
    options.table(TABLE).commitRows(1);
    pipe("v\na\nb\n");
    pipe("v\nc\n");
    assertThat(stops(ErrorCode.ALREADY_LOADED, () -> pipe("v\na\nb\nd\n"))).contains("--source-id");
    assertThat(rows()).containsExactly("a", "b", "c");
    options.sourceId("again");
    pipe("v\na\nb\n");
    assertThat(rows()).hasSize(5);
  }
}
