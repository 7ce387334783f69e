package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.testkit.lake.Housekeeping;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ThreadPools;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an ingestion keeps of a table's past by default. Time passes by making the table older. */
class RetentionTest {
  private static final TableIdentifier TABLE = TableIdentifier.of("db", "t");
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));
  private static final SourceTable SOURCE =
      SourceTable.of(TABLE, SCHEMA, List.of("id"), SourceTable.Columns.ORDERED);
  private static final Pattern TIME = Pattern.compile("(\"timestamp-ms\":)(\\d+)");

  /** Enough commits for the table to have its turn. */
  private static final int TURN = 21;

  @TempDir Path folder;
  private Lake lake;
  private long next;
  private MaintenanceOptions options = MaintenanceOptions.DEFAULTS;

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("lake"));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  private Table table() {
    return lake.table(TABLE);
  }

  private Resources resources() {
    return new Resources(MemoryBudget.of(ByteSize.mebibytes(16)), 1, folder.resolve("spill"));
  }

  private Maintainer maintainer() {
    return new Maintainer(lake, resources(), folder.resolve("lake/state"));
  }

  private void ingest(Consumer<Ingestion> events) {
    try (Ingestion ingestion =
        new Ingester(lake, resources(), folder.resolve("lake/state"))
            .open(
                "log",
                IngestOptions.builder().commitInterval(Duration.ofDays(1)).build(),
                Progress.NONE)) {
      maintainer().accompany(ingestion, options);
      events.accept(ingestion);
    }
  }

  private static void commit(Ingestion ingestion) {
    ingestion.commit("", () -> {});
    ingestion.await();
  }

  private void upsert(Ingestion ingestion, long id) {
    Record row = GenericRecord.create(SCHEMA).copy("id", id);
    ingestion.writer(SOURCE).insert(new Position("log", ++next, 0), row);
    commit(ingestion);
  }

  /** Commits new keys one at a time, and returns the last snapshot. */
  private Snapshot insert(int count) {
    ingest(in -> LongStream.range(0, count).forEach(i -> upsert(in, next)));
    return table().currentSnapshot();
  }

  private void pass(Duration time) throws IOException {
    TableOperations operations = ((HasTableOperations) table()).operations();
    TableMetadata base = operations.current();
    String older =
        TIME.matcher(TableMetadataParser.toJson(base))
            .replaceAll(at -> at.group(1) + (Long.parseLong(at.group(2)) - time.toMillis()));
    operations.commit(base, TableMetadataParser.fromJson(older));
    UpdateProperties lists = table().updateProperties();
    base.properties().entrySet().stream()
        .filter(each -> each.getKey().startsWith("sluice.expired."))
        .forEach(
            each ->
                lists.set(each.getKey(), Instant.parse(each.getValue()).minus(time).toString()));
    lists.commit();
    try (Stream<Path> files = Files.walk(folder.resolve("lake/db"))) {
      for (Path file : files.toList()) {
        Instant written = Files.getLastModifiedTime(file).toInstant();
        Files.setLastModifiedTime(file, FileTime.from(written.minus(time)));
      }
    }
  }

  private boolean isListed(Snapshot snapshot) {
    return table().snapshot(snapshot.snapshotId()) != null;
  }

  private Run run(String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("--json", "--warehouse", folder.resolve("lake").toString()));
    return Run.of(Map.of(), "", false, all.toArray(String[]::new)).succeeded();
  }

  @Test
  void aSnapshotStaysForEachHourAndDayAndTheFilesOfOthersForAnHour() throws IOException {
    Snapshot tooOld = insert(1);
    pass(Duration.ofDays(3));
    Snapshot beforeFiveDays = insert(1);
    pass(Duration.ofDays(4));
    Snapshot between = insert(1);
    Table reader = table();
    Snapshot daily = insert(1);
    pass(Duration.ofDays(4).minusHours(5));
    Snapshot hourly = insert(1);
    pass(Duration.ofHours(2));
    Snapshot nextHourly = insert(1);
    pass(Duration.ofHours(3));
    insert(TURN);

    assertThat(List.of(tooOld, between)).noneMatch(this::isListed);
    assertThat(List.of(beforeFiveDays, daily, hourly, nextHourly)).allMatch(this::isListed);
    assertThat(TableRows.at(table(), hourly.snapshotId())).hasSize(5);
    // Travel by time fails rather than give an earlier snapshot for one that has expired.
    long made = table().snapshot(daily.snapshotId()).timestampMillis();
    assertThatThrownBy(() -> table().newScan().asOfTime(made - 1))
        .hasMessageContaining("Cannot find a snapshot older than");

    // The expired snapshot's files are old enough to be taken for orphans.
    pass(Duration.ofMinutes(50));
    run("maintain", "db.t");
    assertThat(TableRows.at(reader, between.snapshotId())).hasSize(3);
    pass(Duration.ofMinutes(11));
    run("maintain", "db.t");
    assertThat(LocalFileIO.path(between.manifestListLocation())).doesNotExist();
    run("maintain", "db.t");
    assertThat(table().properties().keySet()).noneMatch(key -> key.startsWith("sluice.expired."));
    for (Snapshot kept : List.of(daily, hourly, nextHourly)) {
      assertThat(TableRows.at(table(), kept.snapshotId())).isNotEmpty();
    }
  }

  @Test
  void aTruncationCanBeUndoneDaysLater() throws IOException {
    String target = "duckdb:" + folder.resolve("copy.duckdb");
    Snapshot first = insert(1);
    Snapshot whole = insert(2);
    ingest(
        in -> {
          in.truncate(new Position("log", ++next, 0), TABLE);
          commit(in);
        });
    insert(2);
    pass(Duration.ofDays(4));
    insert(TURN);
    run("deliver", "db.t", "--to", target);
    assertThat(isListed(first)).isFalse();

    // Another engine inserts the old rows, and the ingestion and the delivery go on.
    Table table = table();
    AppendFiles append = table.newAppend();
    new TableFiles(table, () -> FileFormat.PARQUET)
        .data(TableRows.at(table, whole.snapshotId()))
        .forEach(append::appendFile);
    append.commit();
    ingest(in -> upsert(in, 1));
    assertThat(TableRows.current(table())).hasSize(3 + 2 + TURN);
    run("deliver", "db.t", "--to", target);
    run("verify", "db.t", "--against", target);

    // Or it sets the table back, which the delivery follows and the ingestion notices.
    table().manageSnapshots().setCurrentSnapshot(whole.snapshotId()).commit();
    assertThat(TableRows.current(table())).hasSize(3);
    run("deliver", "db.t", "--to", target);
    run("verify", "db.t", "--against", target);
    assertThatThrownBy(() -> insert(1))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.SNAPSHOT_NEEDED));
  }

  @Test
  void anOlderIcebergsExpiryTakesNoLiveFileWithARestorePoint() throws Exception {
    options = MaintenanceOptions.builder().compact(false).build();
    Snapshot restorePoint = insert(1);
    pass(Duration.ofHours(2));
    Snapshot between = insert(1);
    insert(1);
    pass(Duration.ofHours(2));
    insert(TURN);
    assertThat(isListed(restorePoint)).isTrue();
    assertThat(isListed(between)).isFalse();

    expireAsIcebergOneNine();
    assertThat(isListed(restorePoint)).isFalse();
    assertThat(TableRows.current(table())).hasSize(3 + TURN);

    run("maintain", "db.t", "--keep-snapshots", "0s");
    assertThat(table().refs()).containsOnlyKeys("main");
    assertThat(table().snapshots()).hasSize(1);
  }

  /** Iceberg's own two ways to clean up, chosen by the rule that it had until version 1.10. */
  private void expireAsIcebergOneNine() throws ReflectiveOperationException {
    TableMetadata before = ((HasTableOperations) table()).operations().current();
    Housekeeping.expire(table());
    TableMetadata after = ((HasTableOperations) table()).operations().current();
    Class<?> type =
        Class.forName(
            after.refs().size() == 1
                ? "org.apache.iceberg.IncrementalFileCleanup"
                : "org.apache.iceberg.ReachableFileCleanup");
    Constructor<?> constructor = type.getDeclaredConstructors()[0];
    Method clean =
        type.getDeclaredMethod(
            "cleanFiles", TableMetadata.class, TableMetadata.class, CleanupLevel.class);
    constructor.setAccessible(true);
    clean.setAccessible(true);
    FileIO io = table().io();
    Consumer<String> delete = io::deleteFile;
    ExecutorService pool = ThreadPools.getWorkerPool();
    clean.invoke(constructor.newInstance(io, pool, pool, delete), before, after, CleanupLevel.ALL);
  }

  @Test
  void aSavepointsFilesWaitLongerThanOtherOrphans() throws IOException {
    ingest(
        in -> {
          in.writer(SOURCE)
              .insert(
                  new Position("flink:" + UUID.randomUUID(), 1, 0),
                  GenericRecord.create(SCHEMA).copy("id", 1L));
          commit(in);
        });
    Path waiting =
        Files.createFile(folder.resolve("lake/db/t/data/" + UUID.randomUUID() + "-00000.parquet"));
    pass(Duration.ofDays(30));
    run("maintain", "db.t");
    assertThat(waiting).exists();
    pass(Duration.ofDays(6));
    run("maintain", "db.t");
    assertThat(waiting).doesNotExist();
  }
}
