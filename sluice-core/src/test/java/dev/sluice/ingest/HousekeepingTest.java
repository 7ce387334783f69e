package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.lake.Housekeeping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loads and ingestions go on after other engines have tidied up. No table has a key. */
class HousekeepingTest extends IngestFixture {
  private static final SourceTable CLICKS = source("page string");

  private void removeUnreferencedEverywhere() {
    Housekeeping.removeUnreferenced(table());
    lake.tables(Namespace.of("_sluice"))
        .forEach(name -> Housekeeping.removeUnreferenced(lake.table(name)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLoadIsRememberedWhenExpiryClearsParentIds(boolean compacted) throws IOException {
    Path input = file("a.csv", "id", "1");
    load(request(input));
    if (compacted) {
      compact();
    }
    table().newAppend().commit();
    Housekeeping.expireClearingParents(table());
    assertThat(table().currentSnapshot().parentId()).isNull();
    assertThat(load(request(input)).filesLoaded()).isEmpty();
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void withNoParentAndNoOtherProofALoadAsks() throws IOException {
    Path input = file("a.csv", "id", "1");
    load(request(input));
    compact();
    Housekeeping.expireClearingParents(table());
    deleteOldMetadata();
    refused(ErrorCode.HISTORY_UNKNOWN, request(input));
    assertThat(load(request(input).assumeNoRollback(true)).filesLoaded()).isEmpty();
  }

  @Test
  void clearedParentIdsAreNoRollback() {
    insert(1, CLICKS, "a");
    for (int round = 0; round < 2; round++) {
      table().newAppend().commit();
      Housekeeping.expireClearingParents(table());
    }
    assertThat(insert(1, CLICKS, "a").skipped()).isOne();
    insert(2, CLICKS, "b");
    assertThat(rows()).containsExactly("a", "b");
  }

  @Test
  void withNoParentAndNoOtherProofAnIngestionAsks() throws IOException {
    insert(1, CLICKS, "a");
    table().newAppend().commit();
    Housekeeping.expireClearingParents(table());
    deleteOldMetadata();
    stops(ErrorCode.HISTORY_UNKNOWN, () -> insert(2, CLICKS, "b"));
    options.assumeNoRollback(true);
    insert(2, CLICKS, "b");
    assertThat(rows()).containsExactly("a", "b");
  }

  @Test
  void aRollbackIsSeenThroughClearedParentIds() {
    insert(1, CLICKS, "a");
    long first = table().currentSnapshot().snapshotId();
    insert(2, CLICKS, "b");
    table().manageSnapshots().rollbackTo(first).commit();
    table().newAppend().commit();
    Housekeeping.expireClearingParents(table());
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> insert(3, CLICKS, "c")))
        .contains("rolled back");
  }

  @Test
  void historyAndConflictsOutliveTheRemovalOfUnreferencedFiles() {
    Path first = file("a.csv", "id", "1", "x");
    load(request(first).schema("id long").maxErrors(1));
    removeUnreferencedEverywhere();
    assertThat(load(request(first, file("b.csv", "id", "2"))).filesLoaded()).hasSize(1);
    assertThat(rows()).containsExactly("1", "2");
    assertThat(conflicts()).singleElement().matches(bad -> bad.toString().contains("value=x"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 300_000})
  void aCheckpointOutlivesTheRemovalOfUnreferencedFiles(int length) {
    for (String letter : List.of("a", "b", "c")) {
      try (Ingestion ingestion = open()) {
        ingestion.writer(CLICKS).insert(at(letter.charAt(0)), row(CLICKS, letter));
        ingestion.commit(letter.repeat(length), () -> {});
        ingestion.await();
      }
      removeUnreferencedEverywhere();
      try (Ingestion ingestion = open()) {
        assertThat(ingestion.savedState().orElseThrow().equals(letter.repeat(length))).isTrue();
      }
    }
    assertThat(rows()).containsExactly("a", "b", "c");
  }

  @Test
  void aLargeCheckpointLeavesNoFilesBehindAndOutlivesCompaction() {
    List<Integer> files = new ArrayList<>();
    try (Ingestion ingestion = open()) {
      for (int batch = 0; batch < 12; batch++) {
        ingestion.commit("x".repeat(200_000) + batch, () -> {});
        ingestion.await();
        files.add(filesUnder("tables/_sluice").size());
      }
    }
    assertThat(files.get(11)).isEqualTo(files.get(6));
    assertThat(sourceTable().snapshots()).hasSize(1);
    compact(sourceTable(), 1);
    try (Ingestion ingestion = open()) {
      assertThat(ingestion.savedState().orElseThrow().substring(200_000)).isEqualTo("11");
    }
  }

  private Table sourceTable() {
    return lake.table(lake.tables(Namespace.of("_sluice")).get(0));
  }

  @Test
  void aCheckpointThatIsLostAllTheSameHasACure() {
    try (Ingestion ingestion = open()) {
      ingestion.writer(CLICKS).insert(at(1), row(CLICKS, "a"));
      ingestion.commit("x".repeat(200_000), () -> {});
      ingestion.await();
    }
    sourceTable().newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    assertThat(stops(ErrorCode.POSITION_LOST, this::open)).contains("--source-id", "--resnapshot");
    sourceId = "shop again";
    options.resnapshot(TABLE);
    ingest(
        in -> {
          in.truncate(null, TABLE);
          in.writer(CLICKS).insert(null, row(CLICKS, "a"));
        });
    assertThat(rows()).containsExactly("a");
  }
}
