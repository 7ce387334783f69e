package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each kind of event does to a table. */
class ChangesTest extends IngestFixture {
  private static final Set<Integer> NOTE = Set.of(2);

  private IngestResult insertMany(int from, int to, int partitions) {
    return ingest(
        in -> {
          TableWriter writer = in.writer(ORDERS);
          for (long id = from; id < to; id++) {
            writer.insert(at(id), row(ORDERS, id, "r" + id * 7 % partitions, "n".repeat(200)));
          }
        });
  }

  @Test
  void aFirstSnapshotHasOneFileForEachPartitionAndNoDeletes() {
    memory = ByteSize.mebibytes(3);
    options.partitionBy(null, "region");
    IngestResult result = insertMany(0, 30_000, 101);
    assertThat(result.rowsWritten()).isEqualTo(30_000);
    assertThat(result.dataFiles()).isEqualTo(101);
    assertThat(dataFiles()).hasSize(101).allMatch(file -> file.deletes().isEmpty());
    assertThat(table().snapshots())
        .singleElement()
        .extracting(Snapshot::operation)
        .isEqualTo("append");
    assertThat(table().schema().identifierFieldNames()).containsExactly("id");
    assertThat(rows()).hasSize(30_000).doesNotHaveDuplicates();
  }

  @Test
  void aBatchIsCutBySizeEvenIfTheSourceNeverAsks() {
    options.commitSize(new ByteSize(50_000));
    assertThat(insertMany(0, 1500, 1).snapshots()).isGreaterThan(2);
    assertThat(rows()).hasSize(1500);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void rowsMoveBetweenPartitionsAndDeletesNeedOnlyTheKey(int version) {
    options.formatVersion(version).partitionBy(null, "region");
    insertMany(0, 3, 3);
    table().updateSpec().removeField("region").addField(Expressions.bucket("id", 4)).commit();
    IngestResult result =
        ingest(
            in -> {
              in.writer(ORDERS).update(at(10), null, row(ORDERS, 0L, "moved", "a"), Set.of());
              in.writer(ORDERS).delete(at(11), row(ORDERS, 1L));
              in.writer(ORDERS)
                  .update(at(12), row(ORDERS, 2L), row(ORDERS, 20L, "r2", "b"), Set.of());
            });
    assertThat(rows()).containsExactly("0,moved,a", "20,r2,b");
    assertThat(result.rowsDeleted()).isEqualTo(3);
    assertThat(
            dataFiles().stream().flatMap(file -> file.deletes().stream()).map(DeleteFile::format))
        .containsOnly(version == 2 ? FileFormat.PARQUET : FileFormat.PUFFIN);
  }

  @Test
  void eventsThatComeToNothingMakeNoSnapshot() {
    insert(1, ORDERS, 1L, "eu", "a");
    ingest(in -> in.pass(at(2)));
    ingest(
        in -> {
          in.writer(ORDERS).insert(at(3), row(ORDERS, 2L));
          in.writer(ORDERS).delete(at(4), row(ORDERS, 2L));
        });
    assertThat(table().snapshots()).hasSize(1);
    ingest(in -> assertThat(in.savedPositions()).containsEntry("log", at(4)));
  }

  @Test
  void unchangedValuesComeFromTheBatchTheLakeOrTheOldKey() {
    insert(1, ORDERS, 1L, "eu", "in the lake");
    ingest(
        in -> {
          TableWriter writer = in.writer(ORDERS);
          writer.insert(at(2), row(ORDERS, 2L, "eu", "in the batch"));
          writer.update(at(3), null, row(ORDERS, 1L, "us", "unavailable"), NOTE);
          writer.update(at(4), null, row(ORDERS, 2L, "us", "unavailable"), NOTE);
          writer.update(at(5), row(ORDERS, 2L), row(ORDERS, 3L, "uk", "unavailable"), NOTE);
        });
    assertThat(rows()).containsExactly("1,us,in the lake", "3,uk,in the batch");
    assertThat(
            stops(
                ErrorCode.SNAPSHOT_NEEDED,
                () ->
                    ingest(
                        in -> in.writer(ORDERS).update(at(6), null, row(ORDERS, 9L, "us"), NOTE))))
        .contains("9", "\"note\"", "--resnapshot db.t");
  }

  @Test
  void truncationTakesEarlierEventsOfItsBatchAndClearsTheIndex() {
    insert(1, ORDERS, 1L, "eu", "a");
    ingest(
        in -> {
          in.writer(ORDERS).insert(at(2), row(ORDERS, 2L, "eu", "b"));
          in.truncate(at(3), TABLE);
          in.writer(ORDERS).insert(at(4), row(ORDERS, 3L, "eu", "c"));
        });
    assertThat(insert(5, ORDERS, 1L, "eu", "d").rowsDeleted()).isZero();
    assertThat(rows()).containsExactly("1,eu,d", "3,eu,c");
  }

  @Test
  void aKeylessTableKeepsRepeatsAndRefusesUpdates() {
    SourceTable clicks = source("page string");
    insert(1, clicks, "home");
    insert(2, clicks, "home");
    assertThat(
            stops(
                ErrorCode.BAD_ROW,
                () ->
                    ingest(
                        in -> in.writer(clicks).update(at(3), null, row(clicks, "x"), Set.of()))))
        .contains("--key db.t=");
    stops(
        ErrorCode.BAD_ROW,
        () -> ingest(in -> in.writer(clicks).delete(at(3), row(clicks, "home"))));
    assertThat(rows()).containsExactly("home", "home");
  }

  @Test
  void aBadEventChangesNothingAndIsStoredOnce() {
    assertThat(
            stops(
                ErrorCode.BAD_EVENT,
                () -> ingest(in -> in.reject(at(1), "line 1", "it is no JSON", new byte[1]))))
        .contains("line 1", "--dead-letter");
    TableIdentifier letters = TableIdentifier.of("db", "letters");
    options.deadLetter(letters);
    ingest(
        in -> {
          stops(ErrorCode.BAD_ROW, () -> in.writer(ORDERS).insert(at(1), row(ORDERS, null, "eu")));
          in.reject(at(1), "line 1", "no key", "{}".getBytes(UTF_8));
          in.reject(at(2), "line 2", "no text", new byte[] {-1});
          in.writer(ORDERS).insert(at(3), row(ORDERS, 1L, "eu", "a"));
        });

    assertThat(ingest(in -> in.reject(at(2), "line 2", "no text", new byte[] {-1})).skipped())
        .isOne();
    assertThat(rows()).containsExactly("1,eu,a");
    assertThat(TableRows.current(lake.table(letters)))
        .extracting(
            row ->
                row.getField("place")
                    + " "
                    + row.getField("event")
                    + " "
                    + (row.getField("event_bytes") != null))
        .containsExactlyInAnyOrder("line 1 {} false", "line 2 null true");
  }

  @Test
  void theIndexFollowsLoadsAndForeignDeletes() {
    SourceTable orders = source(TABLE, SourceTable.Columns.OBSERVED, "id long, region string");
    load(keyed(file("a.csv", "id,region", "1,a", "2,a", "3,a")));
    insert(1, orders, 1L, "b");
    load(keyed(file("b.csv", "id,region", "1,c", "2,c", "4,c")));
    Table table = table();
    TableFiles files = new TableFiles(table, () -> FileFormat.AVRO);
    Record three = GenericRecord.create(table.schema()).copy("id", 3L, "region", "copy");
    table
        .newRowDelta()
        .addDeletes(files.globalEqualityDeletes(List.of("id"), List.of(three.copy("id", 4L))))
        .addRows(files.data(List.of(three)).get(0))
        .commit();
    notes.clear();
    IngestResult result =
        ingest(
            in ->
                LongStream.of(1, 3, 4)
                    .forEach(id -> in.writer(orders).insert(at(10 + id), row(orders, id, "d"))));
    assertThat(rows()).containsExactly("1,d", "2,c", "3,d", "4,d");
    assertThat(result.rowsDeleted()).isEqualTo(3);
    assertThat(notes).as("it is caught up, not rebuilt").isEmpty();
    load(keyed(file("c.csv", "id,region", "3,e")));
    assertThat(rows()).containsExactly("1,d", "2,c", "3,e", "4,d");
  }

  @Test
  void theIndexKeepsTheOtherCopyOfAKeyWhenOneLeaves() {
    SourceTable orders = source(TABLE, SourceTable.Columns.OBSERVED, "id long, region string");
    load(keyed(file("a.csv", "id,region", "1,first")));
    Table table = table();
    TableFiles files = new TableFiles(table, () -> FileFormat.AVRO);
    Record copy = GenericRecord.create(table.schema()).copy("id", 1L, "region", "copy");
    table.newAppend().appendFile(files.data(List.of(copy)).get(0)).commit();
    insert(1, orders, 2L, "b");
    table
        .newRowDelta()
        .addDeletes(files.globalEqualityDeletes(List.of("region"), List.of(copy)))
        .commit();
    insert(2, orders, 1L, "last");
    assertThat(rows()).containsExactly("1,last", "2,b");
  }

  @Test
  void aLargeBatchOfOneTableIsIndexedInRanges() {
    memory = ByteSize.mebibytes(256);
    int keys = 210_000;
    SourceTable narrow = source("id long, round long", "id");
    for (long round = 0; round < 3; round++) {
      long number = round;
      IngestResult result =
          ingest(
              in -> {
                TableWriter writer = in.writer(narrow);
                for (long id = 0; id < keys; id += number == 2 ? 1000 : 1) {
                  writer.insert(at(number * keys + id), row(narrow, id, number));
                }
              });
      assertThat(result.batches()).isEqualTo(1);
      assertThat(result.rowsDeleted()).isEqualTo(round == 0 ? 0 : result.rowsWritten());
    }
    assertThat(notes).as("the index was never rebuilt").isEmpty();
    assertThat(
            rows().stream()
                .collect(Collectors.groupingBy(row -> row.split(",")[1], Collectors.counting())))
        .isEqualTo(Map.of("1", 209_790L, "2", 210L));
  }

  @Test
  void aDamagedIndexIsRebuilt() throws IOException {
    insertMany(0, 100, 1);
    for (Path file : filesUnder("state")) {
      if (file.toString().endsWith(".sst")) {
        Files.write(file, new byte[(int) Files.size(file)]);
      }
    }
    insert(200, ORDERS, 5L, "eu", "new");
    assertThat(notes).singleElement().asString().contains("Building the key index");
    assertThat(rows()).hasSize(100).contains("5,eu,new");
  }

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aManifestThatRocksDbWouldReadForEverIsNotOpened() throws IOException {
    insertMany(0, 100, 1);
    for (Path file : filesUnder("state")) {
      if (file.getFileName().toString().startsWith("MANIFEST-")) {
        byte[] records = Files.readAllBytes(file);
        int second = 7 + records[4];
        records[second + 6] |= 4;
        Files.write(file, records);
      }
    }
    insert(200, ORDERS, 5L, "eu", "new");
    assertThat(notes).singleElement().asString().contains("Building the key index");
    assertThat(rows()).hasSize(100).contains("5,eu,new");
  }

  @Test
  void rowsOfMegabytesArrive() {
    memory = ByteSize.mebibytes(100);
    ingest(
        in ->
            LongStream.range(0, 6)
                .forEach(
                    id ->
                        in.writer(ORDERS)
                            .insert(at(id), row(ORDERS, id, "eu", "x".repeat(5 << 20)))));
    assertThat(TableRows.current(table()))
        .hasSize(6)
        .allMatch(row -> row.getField("note").toString().length() == 5 << 20);
    stops(ErrorCode.BAD_ROW, () -> insert(9, ORDERS, 9L, "eu", "x".repeat(17 << 20)));
    memory = ByteSize.mebibytes(300);
    options.maxRowSize(ByteSize.mebibytes(18));
    assertThat(insert(9, ORDERS, 9L, "eu", "x".repeat(17 << 20)).rowsWritten()).isOne();
  }

  @Test
  void unchangedValuesFollowAnyChainOfKeysWithinOneCommit() {
    Random random = new Random(5);
    Map<Long, String> notes = new TreeMap<>();
    for (int run = 0; run < 3; run++) {
      IngestResult result =
          ingest(
              in -> {
                TableWriter writer = in.writer(ORDERS);
                for (int event = 0; event < 200; event++) {
                  long id = random.nextInt(40);
                  long old = random.nextBoolean() ? id : random.nextInt(40);
                  if (random.nextInt(8) == 0) {
                    writer.delete(null, row(ORDERS, id));
                    notes.remove(id);
                  } else if (notes.containsKey(old)) {
                    writer.update(null, row(ORDERS, old), row(ORDERS, id, "us"), NOTE);
                    notes.put(id, notes.remove(old));
                  } else {
                    notes.put(id, "note " + random.nextInt());
                    writer.insert(null, row(ORDERS, id, "us", notes.get(id)));
                  }
                }
              });
      assertThat(result.snapshots()).isOne();
      assertThat(rows())
          .containsExactlyInAnyOrderElementsOf(
              notes.keySet().stream().map(id -> id + ",us," + notes.get(id)).toList());
    }
  }

  @Test
  void aChangeOfKeyMayComeTwice() {
    insert(1, ORDERS, 1L, "eu", "large");
    for (long offset : List.of(2L, 3L)) {
      ingest(
          in -> in.writer(ORDERS).update(at(offset), row(ORDERS, 1L), row(ORDERS, 2L, "us"), NOTE));
    }
    assertThat(rows()).containsExactly("2,us,large");
  }

  @Test
  void aPartitionThatCannotBeStoredRejectsOnlyItsRow() {
    SourceTable prices = source("region string, price decimal(2,0)");
    options.partitionBy(null, "region, truncate(50, price)");
    ingest(
        in -> {
          TableWriter writer = in.writer(prices);
          writer.insert(at(1), row(prices, "eu", BigDecimal.ONE));
          assertThat(
                  stops(
                      ErrorCode.BAD_ROW,
                      () -> writer.insert(at(2), row(prices, "x".repeat(17_000), BigDecimal.ONE))))
              .contains("16 KiB");
          assertThat(
                  stops(
                      ErrorCode.BAD_ROW,
                      () -> writer.insert(at(3), row(prices, "eu", BigDecimal.valueOf(-99)))))
              .contains("-100");
        });
    assertThat(rows()).containsExactly("eu,1");
  }
}
