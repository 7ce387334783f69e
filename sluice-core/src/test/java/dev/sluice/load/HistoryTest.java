package dev.sluice.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.load.internal.history.LoadStore;
import dev.sluice.load.internal.history.LoadStoreUpkeep;
import dev.sluice.testkit.lake.Housekeeping;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which files a table skips. The tables have no key, so a file loaded twice would show. */
class HistoryTest extends LakeTest {
  private Path first;
  private Path second;

  @BeforeEach
  void writeInputs() {
    first = file("a.csv", "id", "1");
    second = file("b.csv", "id", "2");
  }

  private static List<String> names(List<String> paths) {
    return paths.stream().map(path -> Path.of(path).getFileName().toString()).toList();
  }

  private List<String> loadBoth() {
    return names(load(request(first, second)).filesLoaded());
  }

  private void rollBackTo(LoadResult load) {
    table().manageSnapshots().rollbackTo(load.snapshotId().orElseThrow()).commit();
  }

  private Path newestPage() {
    return folder.resolve("tables/db/t").resolve(table().properties().get("sluice.load-history"));
  }

  private TableIdentifier companion() {
    return TableIdentifier.of("_sluice", table().properties().get("sluice.load-records"));
  }

  private void lose(Path page) throws IOException {
    Files.delete(page);
    lake.table(companion())
        .newDelete()
        .deleteFromRowFilter(Expressions.equal("document", page.getFileName().toString()))
        .commit();
  }

  /** Loads enough files to fill a page. */
  private void loadMany() {
    IntStream.range(0, 250).forEach(i -> file("many/" + i + ".csv", "id", "" + (i + 10)));
    load(request(folder.resolve("many")));
  }

  @Test
  void rerunningLoadsOnlyWhatIsNew() {
    load(request(first));
    LoadResult again = load(request(folder.resolve("./a.csv"), second, second));
    assertThat(names(again.filesLoaded())).containsExactly("b.csv");
    assertThat(again.filesSkipped())
        .extracting(LoadResult.Skipped::code)
        .containsExactly(
            LoadResult.Skipped.Code.NAMED_TWICE, LoadResult.Skipped.Code.ALREADY_LOADED);
    assertThat(again.filesSkipped())
        .extracting(LoadResult.Skipped::reason)
        .satisfiesExactly(
            reason -> assertThat(reason).isEqualTo("named more than once"),
            reason -> assertThat(reason).startsWith("already loaded"));
    assertThat(load(request(first, second)).snapshotId()).isEmpty();
    assertThat(table().snapshots()).hasSize(2);
    load(request(first).force(true));
    assertThat(rows()).containsExactly("1", "1", "2");
  }

  @Test
  void aChangedOrCopiedFileNeedsForceWithoutAKey() {
    load(request(first));
    assertThat(refused(ErrorCode.ALREADY_LOADED, request(file("copy.csv", "id", "1"))))
        .contains("same content as a.csv", "--force");
    assertThat(refused(ErrorCode.ALREADY_LOADED, request(file("a.csv", "id", "3"))))
        .contains("has changed", "--force");
    load(request(first).force(true));
    assertThat(load(request(first)).snapshotId()).isEmpty();
    assertThat(rows()).containsExactly("1", "3");
  }

  @Test
  void identicalFilesInOneLoadNeedForceWithoutAKey() {
    Path copy = file("copy.csv", "id", "1");
    assertThat(refused(ErrorCode.ALREADY_LOADED, request(first, second, copy)))
        .startsWith("copy.csv has the same content as a.csv, which is in this load too");
    load(request(first, copy).force(true));
    load(request(second, file("empty.csv", "id"), file("empty too.csv", "id")));
    assertThat(rows()).containsExactly("1", "1", "2");
  }

  @Test
  void aUniqueKeyThatMayBeNullIsNoKey() {
    load(request(file("k.csv", "id,v", ",x")).unique(List.of("id")));
    refused(ErrorCode.ALREADY_LOADED, request(file("copy.csv", "id,v", ",x")));
    refused(ErrorCode.ALREADY_LOADED, request(file("k.csv", "id,v", ",x", "1,y")));
  }

  @Test
  void aUniqueKeyOfRequiredColumnsIsAKey() {
    load(request(file("k.csv", "id,v", "1,x")).unique(List.of("id")).schema("id int not null"));
    load(request(file("k.csv", "id,v", "1,x", "2,y")));
    assertThat(rows()).containsExactly("1,x", "2,y");
  }

  @Test
  void saysWhenNewRulesAreNotTakenBecauseNoFileIsNew() {
    Path input = file("k.csv", "id,v", "1,2");
    load(keyed(input));
    load(keyed(input));
    assertThat(notes).isEmpty();
    load(keyed(input).unique(List.of("v")));
    load(keyed(input).schema("v long"));
    assertThat(notes).hasSize(2).allMatch(note -> note.contains("has not taken the new"));
  }

  @Test
  void withAKeyEveryChangeIsNewInputEvenAChangeBack() {
    for (String value : List.of("x", "y", "x")) {
      load(keyed(file("k.csv", "id,v", "1," + value)));
      assertThat(rows()).containsExactly("1," + value);
    }
  }

  @Test
  void aGrownFileDoesNotRemoveItsOwnRows() {
    load(keyed(file("k.csv", "id", "1")).onDuplicate(OnDuplicate.REMOVE));
    Path grown = file("k.csv", "id", "1", "2");
    assertThat(refused(ErrorCode.ALREADY_LOADED, keyed(grown).onDuplicate(OnDuplicate.REMOVE)))
        .contains("Use replace or ignore");
    load(keyed(grown).onDuplicate(OnDuplicate.IGNORE));
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void eachOfTwoEqualStreamsIsKnown() {
    byte[] text = "id\n5\n".getBytes(UTF_8);
    load(request().input(new ByteArrayInputStream(text)));
    load(request().input(new ByteArrayInputStream(text)).input(new ByteArrayInputStream(text)));
    assertThat(rows()).containsExactly("5");
  }

  @Test
  void pipedInputIsKnownByItsDigest() {
    for (String text : List.of("id\n5\n", "id\n6\n", "id\n5\n")) {
      load(request().input(new ByteArrayInputStream(text.getBytes(UTF_8))));
    }
    assertThat(rows()).containsExactly("5", "6");
  }

  @Test
  void aLongHistorySpansPages() {
    loadMany();
    load(request(first));
    load(request(second));
    assertThat(load(request(folder.resolve("many"), first, second)).filesSkipped()).hasSize(252);
  }

  @Test
  void aRollbackForgetsFilesAndConflicts() {
    LoadResult kept = load(keyed(first));
    load(request(file("c.csv", "id", "3", "3"), second));
    rollBackTo(kept);
    assertThat(conflicts()).isEmpty();
    assertThat(loadBoth()).containsExactly("b.csv");
  }

  @Test
  void outlivesCompactionAndExpiry() throws IOException {
    loadBoth();
    compact();
    expireAllButCurrent();
    assertThat(table().currentSnapshot().summary()).doesNotContainKey("sluice.load-id");
    assertThat(loadBoth()).isEmpty();
  }

  @Test
  void aRollbackIsKnownEvenAfterExpiry() throws IOException {
    LoadResult kept = load(request(first));
    load(request(second));
    rollBackTo(kept);
    compact();
    expireAllButCurrent();
    assertThat(loadBoth()).containsExactly("b.csv");
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void liveDataFilesAreProofWhenOldMetadataIsGone() throws IOException {
    loadBoth();
    table().newAppend().commit();
    expireAllButCurrent();
    deleteOldMetadata();
    assertThat(loadBoth()).isEmpty();
  }

  @Test
  void withNoProofLeftItAsks() throws IOException {
    load(request(first));
    compact();
    expireAllButCurrent();
    deleteOldMetadata();
    assertThat(refused(ErrorCode.HISTORY_UNKNOWN, request(first, second)))
        .contains("a.csv", "--assume-no-rollback", "--force");
    load(request(file("c.csv", "id", "3")));
    refused(ErrorCode.HISTORY_UNKNOWN, request(first));
    assertThat(names(load(request(first, second).assumeNoRollback(true)).filesLoaded()))
        .containsExactly("b.csv");
    assertThat(loadBoth()).isEmpty();
  }

  @Test
  void aReplacedTableStartsAfresh() {
    loadBoth();
    Transaction replace = lake.catalog().buildTable(TABLE, table().schema()).replaceTransaction();
    replace.newAppend().commit();
    replace.commitTransaction();
    assertThat(loadBoth()).containsExactly("a.csv", "b.csv");
  }

  @Test
  void aTableThatIsReplacedWithItsOwnRowsIsNotDoubled() throws IOException {
    loadBoth();
    Schema schema = table().schema();
    DataFile copy = foreignFile(FileFormat.PARQUET, null, list(lake.rows(table())));
    Transaction replace = lake.catalog().buildTable(TABLE, schema).replaceTransaction();
    replace.newAppend().appendFile(copy).commit();
    replace.commitTransaction();
    assertThat(refused(ErrorCode.HISTORY_UNKNOWN, request(first))).contains("replaced");
    assertThat(load(request(first).assumeNoRollback(true)).filesLoaded()).isEmpty();
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void aMissingRecordIsRefusedNotTakenForAnEmptyOne() throws IOException {
    load(request(first));
    lose(newestPage());
    assertThat(refused(ErrorCode.HISTORY_UNKNOWN, request(first))).contains("is missing");
    load(request(second).force(true));
    assertThat(refused(ErrorCode.HISTORY_UNKNOWN, request(first, second)))
        .startsWith("a.csv may have been loaded");
    assertThat(load(request(second)).filesLoaded()).isEmpty();
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void forceRecoversFromAMissingOlderPageAndKeepsTheNewerOnes() throws IOException {
    loadMany();
    Path older = newestPage();
    load(request(first));
    lose(older);
    assertThat(refused(ErrorCode.HISTORY_UNKNOWN, request(second))).contains("is missing");
    load(request(second).force(true));
    assertThat(notes).anyMatch(note -> note.startsWith("The older part"));
    Path later = file("c.csv", "id", "3");
    Files.setLastModifiedTime(later, FileTime.from(Instant.now().plusSeconds(1)));
    assertThat(names(load(request(first, second, later)).filesLoaded())).containsExactly("c.csv");
    assertThat(conflicts()).isEmpty();
  }

  @Test
  void aRenamedTableAndItsNamesakeEachKeepTheirOwnHistory() {
    TableIdentifier renamed = TableIdentifier.of("db", "renamed");
    load(request(first));
    lake.catalog().renameTable(TABLE, renamed);
    Housekeeping.removeUnreferenced(lake.table(renamed));
    assertThat(loadBoth()).containsExactly("a.csv", "b.csv");
    assertThat(names(load(LoadRequest.into(renamed).input(first).input(second)).filesLoaded()))
        .containsExactly("b.csv");
  }

  @Test
  void aRenamedTablesShortRetentionSparesItsNamesakesConflicts() throws IOException {
    TableIdentifier renamed = TableIdentifier.of("db", "renamed");
    load(request(first));
    lake.catalog().renameTable(TABLE, renamed);
    load(request(file("bad.csv", "id", "x")).schema("id long").maxErrors(1));
    Instant later = Instant.now().plus(Duration.ofDays(4));
    new LoadStoreUpkeep(new LoadStore(lake, renamed, lake.table(renamed))).prune(later, later);
    assertThat(conflicts()).hasSize(1);
  }

  @Test
  void aDroppedCompanionIsMadeAgainFromTheTablesFolder() {
    load(request(first));
    lake.catalog().dropTable(companion());
    assertThat(load(request(first)).filesLoaded()).isEmpty();
    Housekeeping.removeUnreferenced(table());
    assertThat(loadBoth()).containsExactly("b.csv");
  }

  @Test
  void aLoadRemovesTheTextOfOldConflicts() {
    load(request(file("bad.csv", "id", "x")).schema("id long").maxErrors(1));
    load(request(first));
    assertThat(conflicts()).hasSize(1);
    List<Path> stored = filesUnder("tables/_sluice/" + companion().name() + "/data");
    table().updateProperties().set("sluice.keep-conflicts-ms", "0").commit();
    assertThat(loadBoth()).containsExactly("b.csv");
    assertThat(conflicts()).isEmpty();
    assertThat(stored).filteredOn(file -> !Files.exists(file)).hasSize(1);
  }

  @Test
  void pagesAndConflictsMoveWithTheTable() throws IOException {
    loadMany();
    load(keyed(file("c.csv", "id", "3", "3")));
    Path moved = Files.createDirectories(folder.resolve("moved"));
    Files.move(folder.resolve("tables/db/t/_sluice"), moved.resolve("_sluice"));
    table().updateLocation().setLocation(LocalFileIO.location(moved)).commit();
    assertThat(load(request(folder.resolve("many"))).filesSkipped()).hasSize(250);
    assertThat(conflicts()).hasSize(1);
  }
}
