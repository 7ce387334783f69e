package dev.sluice.deliver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.changes.DeleteLookup;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.FileSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.testkit.lake.TableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

/** When a delivery takes the key for unique. Every table here counts as too large to search. */
class UniqueKeyTest extends MapFixture {
  private static final String READ_KEYS = "check keys";
  private static final String LOOK_UP = "look up deletes";

  private static DeliveryOptions.Builder large() {
    return DeliveryOptions.builder().autoLookupRows(0);
  }

  private void ingestDelete(long id) throws IOException {
    Path events =
        Files.writeString(
            folder.resolve("delete-" + id + ".json"),
            "{\"op\":\"d\",\"before\":{\"id\":%d},\"source\":{\"db\":\"shop\",\"table\":\"orders\"}}\n"
                .formatted(id));
    new Ingester(lake, resources(), state())
        .run(FileSource.of(events, EventFormat.DEFAULTS), IngestOptions.DEFAULTS, Progress.NONE);
  }

  private DataFile fileOf(long... ids) {
    List<Record> rows =
        Arrays.stream(ids)
            .mapToObj(
                id -> GenericRecord.create(table().schema()).copy("id", id, "name", "foreign"))
            .toList();
    return new TableFiles(table(), () -> FileFormat.PARQUET).data(rows).get(0);
  }

  private DataFile appendAsAnotherEngine(long... ids) {
    DataFile file = fileOf(ids);
    table().newAppend().appendFile(file).commit();
    return file;
  }

  private void assertRefused() {
    assertStops(
        () -> deliver(large()),
        ErrorCode.WINDOW_REFUSED,
        "lookUpDeletes(ON)",
        "lookUpDeletes(OFF)");
  }

  @Test
  void aTableThatOnlySluiceWritesIsNeverSearched() throws IOException {
    loadById("1,a", "2,b", "3,c", "4,d");
    assertThat(deliver(large())).doesNotContain(READ_KEYS);
    for (long id = 1; id <= 2; id++) {
      ingestDelete(id);
      assertThat(deliver(large())).doesNotContain(READ_KEYS, LOOK_UP);
      new Maintainer(lake, resources(), state())
          .maintain(NAME, MaintenanceOptions.DEFAULTS, Progress.NONE);
      deliver(large());
      expireAll();
    }

    assertThat(sink.rows).containsOnlyKeys(3L, 4L);
  }

  @Test
  void theTableItselfKeepsTheProofThroughExpiry() throws IOException {
    loadById("1,a", "2,b");
    loadById("3,c");
    ingestDelete(3);
    new Maintainer(lake, resources(), state())
        .maintain(
            NAME, MaintenanceOptions.builder().keepSnapshots(Duration.ZERO).build(), Progress.NONE);
    expireAll();

    assertThat(deliver(large())).doesNotContain(READ_KEYS);
    ingestDelete(1);
    assertThat(deliver(large())).doesNotContain(READ_KEYS, LOOK_UP);
    assertThat(sink.rows).containsOnlyKeys(2L);
  }

  @Test
  void aKeyNamedForAnEmptyTableIsProved() throws IOException {
    load(List.of(), "9,gone");
    table().newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    loadById("1,a", "2,b");

    assertThat(deliver(large())).doesNotContain(READ_KEYS);
  }

  @Test
  void aKeyNamedAfterRowsWereLoadedIsNotProved() {
    load(List.of(), "1,a", "1,b");
    loadById("2,c");

    assertStops(() -> deliver(large()), ErrorCode.DUPLICATE_KEY, "id=\"1\"");
  }

  @Test
  void anotherKeyThanTheLoadsIsNotProved() {
    loadById("1,a", "2,a");

    assertStops(() -> deliver(large().key(List.of("name"))), ErrorCode.DUPLICATE_KEY, "name=\"a\"");
    assertThat(deliver(large().key(List.of("name", "id")))).doesNotContain(READ_KEYS);
  }

  @Test
  void anotherWritersCommitEndsTheProof() {
    loadById("1,a", "2,b");
    deliver(large());
    DataFile copy = appendAsAnotherEngine(1);
    loadById("3,c");
    deliver(large());
    table().newDelete().deleteFile(copy).commit();

    assertRefused();
    assertThat(sink.rows).containsOnlyKeys(1L, 2L, 3L);
    deliver(large().lookUpDeletes(DeleteLookup.ON));
    assertThat(sink.rows).isEqualTo(Map.of(1L, "a", 2L, "b", 3L, "c"));
  }

  @Test
  void anotherWritersDeleteKeepsTheProof() throws IOException {
    loadById("1,a", "2,b");
    loadById("3,c");
    deliver(large());
    table().newDelete().deleteFromRowFilter(Expressions.equal("id", 3)).commit();
    loadById("4,d");
    deliver(large());
    ingestDelete(1);

    assertThat(deliver(large())).doesNotContain(READ_KEYS, LOOK_UP);
    assertThat(sink.rows).containsOnlyKeys(2L, 4L);
  }

  @Test
  void aRollbackToAProvedSnapshotDoesNotDeleteTheKeyThatRemains() {
    loadById("1,a", "2,b");
    long proved = head();
    deliver(large());
    appendAsAnotherEngine(1);
    deliver(large());
    table().manageSnapshots().rollbackTo(proved).commit();

    assertRefused();
    deliver(DeliveryOptions.builder());
    assertThat(sink.rows).isEqualTo(Map.of(1L, "a", 2L, "b"));
  }

  /** Leaves only a load's snapshot, which does not say that the key is unique. */
  private void deliverAndLoseTheHistory(long foreignId) {
    loadById("1,a", "2,b", "3,c");
    deliver(large());
    appendAsAnotherEngine(foreignId);
    loadById("9,z");
    deliver(large());
    expireAll();
  }

  @Test
  void withoutHistoryTheKeysAreReadOnce() throws IOException {
    deliverAndLoseTheHistory(4);

    ingestDelete(1);
    assertThat(deliver(large())).contains(READ_KEYS).doesNotContain(LOOK_UP);
    expireAll();
    ingestDelete(2);
    assertThat(deliver(large())).doesNotContain(READ_KEYS, LOOK_UP);
    assertThat(sink.rows).containsOnlyKeys(3L, 4L, 9L);
  }

  @Test
  void withoutHistoryARepeatedKeyIsFound() throws IOException {
    deliverAndLoseTheHistory(3);
    ingestDelete(1);

    assertRefused();
    deliver(large().lookUpDeletes(DeleteLookup.OFF));
    assertThat(sink.rows).containsOnlyKeys(2L, 3L, 9L);
  }

  @Test
  void aTableTakenOverFromAnotherWriterHasItsKeysReadButNotAgainAndAgain() throws IOException {
    loadById("1,a", "2,b", "3,c");
    deliver(large());
    appendAsAnotherEngine(4);
    deliver(large());

    ingestDelete(1);
    assertThat(deliver(large())).contains(READ_KEYS).doesNotContain(LOOK_UP);
    ingestDelete(2);
    assertThat(deliver(large())).doesNotContain(READ_KEYS, LOOK_UP);
    assertThat(sink.rows).containsOnlyKeys(3L, 4L);

    appendAsAnotherEngine(5);
    deliver(large());
    ingestDelete(3);
    assertRefused();
  }

  @Test
  void aLoadThatNamesNoKeyWentByTheIdentifierFields() throws IOException {
    loadById("1,a", "2,b");
    table().newAppend().appendFile(fileOf(3)).set("sluice.load-id", "earlier").commit();

    assertThat(deliver(large())).doesNotContain(READ_KEYS);
  }

  @Test
  void addedRowsThatShareAKeyAreRefusedBeforeAnyIsSent() {
    loadById("1,a");
    long held = head();
    appendAsAnotherEngine(2, 3);
    appendAsAnotherEngine(3, 4);

    assertStops(() -> deliver(large()), ErrorCode.DUPLICATE_KEY, "id=\"3\"");
    assertStops(
        () -> deliver(large().fromSnapshot(OptionalLong.of(held))),
        ErrorCode.DUPLICATE_KEY,
        "id=\"3\"");
    assertThat(sink.rows).isEmpty();
  }
}
