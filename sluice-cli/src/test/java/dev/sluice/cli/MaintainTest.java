package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.load.Loader;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import dev.sluice.maintain.MaintenanceResult;
import dev.sluice.testkit.lake.RandomHistory;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code maintain}, with Iceberg's own reader as the judge. */
class MaintainTest {
  private static final TableIdentifier TABLE = TableIdentifier.of("db", "t");

  @TempDir Path folder;
  private Lake lake;

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("lake"));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  private JsonNode run(String... arguments) throws IOException {
    return Run.of(
            Map.of(),
            "",
            false,
            Stream.concat(
                    Stream.of(arguments),
                    Stream.of("--json", "--warehouse", folder.resolve("lake").toString()))
                .toArray(String[]::new))
        .succeeded()
        .json();
  }

  private JsonNode maintain() throws IOException {
    return run("maintain", "db.t", "--keep-snapshots", "0s");
  }

  private Table table() {
    return lake.table(TABLE);
  }

  private List<String> rows() {
    return TableRows.current(table()).stream().map(row -> ValueText.of(row)).sorted().toList();
  }

  private List<Path> stored() throws IOException {
    try (Stream<Path> files = Files.walk(LocalFileIO.path(table().location()).resolve("data"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }

  /** Upserts some of 40 keys, under one source. */
  private void ingest(int round, String... more) throws IOException {
    Path changes = Files.createDirectories(folder.resolve("changes"));
    Files.write(
        changes.resolve(round + ".jsonl"),
        IntStream.range(0, 40)
            .filter(id -> round == 0 || id % (round + 1) == 0)
            .mapToObj(id -> "{\"id\":%d,\"part\":%d,\"tags\":[%d]}".formatted(id, id % 2, round))
            .toList());
    run(
        Stream.concat(
                Stream.of(
                    "ingest",
                    changes.toString(),
                    "--table",
                    "db.t",
                    "--key",
                    "id",
                    "--partition-by",
                    "part"),
                Stream.of(more))
            .toArray(String[]::new));
  }

  /** For a longer search, raise {@code -Dsluice.seeds}. */
  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("sluice.seeds", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noRowChangesWhateverOthersHaveDone(int seed) throws IOException {
    RandomHistory history = RandomHistory.keyed(lake.catalog(), TABLE, 2 + seed % 2, seed);
    long rewritten = 0;
    for (int round = 0; round < 4; round++) {
      List<String> steps = Stream.generate(history::step).limit(6).toList();
      List<String> before = rows();
      rewritten += maintain().get("files_rewritten").asLong();
      assertThat(rows()).as("after %s", steps).isEqualTo(before);
      assertThat(TableRows.files(table())).allMatch(file -> file.deletes().isEmpty());
      for (Snapshot kept : table().snapshots()) {
        assertThatCode(() -> TableRows.at(table(), kept.snapshotId())).doesNotThrowAnyException();
      }
    }
    assertThat(rewritten).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void loadsAndIngestionsGoOnThoughOnlyOneSnapshotIsLeft(String version) throws IOException {
    ingest(0, "--format-version", version);
    Path file = Files.writeString(folder.resolve("a.jsonl"), "{\"id\":100,\"part\":0}");
    run("load", file.toString(), "--table", "db.t");
    table().updateProperties().set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1").commit();
    for (int round = 1; round < 4; round++) {
      ingest(round);
      assertThat(maintain().get("files_written").asLong()).isPositive();
      assertThat(table().snapshots()).hasSize(1);
      assertThat(stored()).hasSize(2);
    }
    assertThat(run("load", file.toString(), "--table", "db.t").get("rows_read").asLong()).isZero();
    assertThat(TableRows.current(table()))
        .hasSize(41)
        .filteredOn(row -> List.of(3L).equals(row.getField("tags")))
        .hasSize(10);
    long head = table().currentSnapshot().snapshotId();
    assertThat(maintain().get("files_rewritten").asLong()).isZero();
    assertThat(table().currentSnapshot().snapshotId()).isEqualTo(head);
  }

  @Test
  void rowsKeepTheirLineageThroughTwoCompactions() throws IOException {
    ingest(0, "--format-version", "3");
    for (int round = 1; round < 3; round++) {
      ingest(round);
      List<String> before = lineage();
      assertThat(maintain().get("files_rewritten").asLong()).isPositive();
      assertThat(lineage()).isEqualTo(before).hasSize(40).noneMatch(row -> row.contains("null"));
    }
  }

  private List<String> lineage() throws IOException {
    List<String> all = new ArrayList<>();
    try (CloseableIterable<Record> rows =
        IcebergGenerics.read(table())
            .project(MetadataColumns.schemaWithRowLineage(table().schema()))
            .build()) {
      rows.forEach(
          row ->
              all.add(
                  row.getField("id")
                      + " "
                      + row.getField("_row_id")
                      + " "
                      + row.getField("_last_updated_sequence_number")));
    }
    return all.stream().sorted().toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"on", "off"})
  void aDeliveryThatIsBehindKeepsItsSnapshotsAndIsSentOnlyTheChanges(String pin)
      throws IOException {
    String[] deliver = {
      "deliver", "db.t", "--to", "duckdb:" + folder.resolve("t.duckdb"), "--pin", pin
    };
    ingest(0);
    run(deliver);
    ingest(1);
    assertThat(maintain().get("snapshots_expired").asLong()).isZero();
    assertThat(run(deliver).get("rows").asLong()).isEqualTo(20);
    assertThat(maintain().get("snapshots_expired").asLong()).isPositive();
    assertThat(run(deliver).get("rows").asLong()).isZero();
  }

  @Test
  void onlySluicesOwnOldOrphansAreRemoved() throws IOException {
    ingest(0);
    Path data = stored().get(0).getParent();
    Path foreign = Files.createFile(data.resolve("00000-0-" + UUID.randomUUID() + ".parquet"));
    Path old = Files.createFile(data.resolve(UUID.randomUUID() + "-00000.parquet"));
    for (Path file : stored()) {
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(4))));
    }
    Path young = Files.createFile(data.resolve(UUID.randomUUID() + "-00000.parquet"));
    assertThat(run("maintain", "db.t").get("orphans_removed").asLong()).isOne();
    assertThat(stored()).contains(foreign, young).doesNotContain(old);
    assertThat(rows()).hasSize(40);
  }

  private void age(String part) throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve(part))) {
      for (Path file : files.toList()) {
        Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(4))));
      }
    }
  }

  @Test
  void aRenamedTableThatSharesTheFolderKeepsItsFiles() throws IOException {
    ingest(0);
    TableIdentifier renamed = TableIdentifier.of("db", "old");
    lake.catalog().renameTable(TABLE, renamed);
    run(
        "load",
        Files.writeString(folder.resolve("a.csv"), "id\n1\n").toString(),
        "--table",
        "db.t");
    assertThat(table().location()).isEqualTo(lake.table(renamed).location());
    age("lake/db");

    assertThat(maintain().get("orphans_removed").asLong()).isZero();
    assertThat(TableRows.current(lake.table(renamed))).hasSize(40);
  }

  @Test
  void whatAnExpiryLeftWhenItWasKilledGoesAsOrphans() throws IOException {
    ingest(0);
    Path list = LocalFileIO.path(table().currentSnapshot().manifestListLocation());
    ingest(1);
    table()
        .expireSnapshots()
        .expireOlderThan(Long.MAX_VALUE)
        .cleanupLevel(ExpireSnapshots.CleanupLevel.NONE)
        .commit();
    age("lake/db");

    run("maintain", "db.t");
    assertThat(list).doesNotExist();
    run("verify", "db.t");
  }

  @Test
  void theSnapshotThatAReaderMayHaveJustStartedOnStaysHoweverOld() throws Exception {
    ingest(0);
    ingest(1);
    long read = table().currentSnapshot().snapshotId();
    Thread.sleep(3100);

    assertThat(run("maintain", "db.t", "--keep-snapshots", "3s").get("snapshots_expired").asLong())
        .isOne();
    assertThat(table().currentSnapshot().snapshotId()).isNotEqualTo(read);
    assertThat(TableRows.at(table(), read)).hasSize(40);
  }

  @ParameterizedTest
  @ValueSource(strings = {"on", "off"})
  void aDeliveryThatIsFarBehindKeepsOnlyItsOwnSnapshotAndStillCatchesUp(String pin)
      throws IOException {
    String target = "duckdb:" + folder.resolve("t.duckdb");
    ingest(0);
    run("deliver", "db.t", "--to", target, "--pin", pin);
    ingest(1);
    addEmptySnapshots(1100);

    maintain();
    assertThat(table().snapshots()).hasSize(2);
    assertThat(run("deliver", "db.t", "--to", target, "--pin", pin).get("rows").asLong())
        .isEqualTo(20);
    run("verify", "db.t", "--against", target);
  }

  /** In one commit, and all with the same list of manifests, which is far quicker. */
  private void addEmptySnapshots(int count) {
    TableOperations operations = ((HasTableOperations) table()).operations();
    TableMetadata base = operations.current();
    Snapshot head = base.currentSnapshot();
    TableMetadata.Builder changed = TableMetadata.buildFrom(base);
    for (int id = 1; id <= count; id++) {
      changed.setBranchSnapshot(
          SnapshotParser.fromJson(
              Json.text(
                  Map.of(
                      "snapshot-id",
                      id,
                      "parent-snapshot-id",
                      id == 1 ? head.snapshotId() : id - 1,
                      "sequence-number",
                      head.sequenceNumber() + id,
                      "timestamp-ms",
                      System.currentTimeMillis(),
                      "summary",
                      Map.of("operation", "append"),
                      "manifest-list",
                      head.manifestListLocation()))),
          SnapshotRef.MAIN_BRANCH);
    }
    operations.commit(base, changed.build());
  }

  @Test
  void aDeleteThatIsCommittedDuringACompactionIsNotLost() throws IOException {
    ingest(0);
    ingest(1);
    AtomicBoolean first = new AtomicBoolean(true);
    Progress interfering =
        new Progress() {
          @Override
          public void stage(String name, long total, Unit unit) {
            if (first.getAndSet(false)) {
              assertThatCode(() -> ingest(2)).doesNotThrowAnyException();
            }
          }
        };
    MaintenanceResult result =
        new Maintainer(
                lake, new Resources(MemoryBudget.of(ByteSize.mebibytes(8)), 2, folder), folder)
            .maintain(TABLE, MaintenanceOptions.DEFAULTS, interfering);
    assertThat(result.filesRewritten()).isPositive();
    assertThat(TableRows.current(table()))
        .hasSize(40)
        .filteredOn(row -> List.of(2L).equals(row.getField("tags")))
        .hasSize(14);
  }

  @Test
  void moreFilesThanOneCommitTakesAreAllCompacted() throws IOException {
    for (int half = 0; half < 2; half++) {
      int first = 600 * half;
      Path file =
          Files.write(
              folder.resolve(half + ".csv"),
              Stream.concat(
                      Stream.of("id,part"),
                      IntStream.range(0, 600).mapToObj(part -> (first + part) + "," + part))
                  .toList());
      run(
          "load",
          file.toString(),
          "--table",
          "db.t",
          "--partition-by",
          "part",
          "--checksum",
          "off",
          "--analyze",
          "off");
    }
    Resources little = new Resources(MemoryBudget.of(ByteSize.mebibytes(8)), 2, folder);
    assertThat(
            new Maintainer(lake, little, folder)
                .maintain(TABLE, MaintenanceOptions.DEFAULTS, Progress.NONE)
                .filesWritten())
        .isEqualTo(600);
    assertThat(table().currentSnapshot().summary())
        .containsEntry("total-data-files", "600")
        .containsEntry("total-records", "1200");
    assertThat(table().snapshots())
        .filteredOn(snapshot -> snapshot.operation().equals("replace"))
        .hasSizeGreaterThan(1);
  }

  /** Seventy commits of one row each, to ten keys. */
  private void ingestManyCommits(String... more) throws IOException {
    Path changes = folder.resolve("many.jsonl");
    Files.write(
        changes,
        IntStream.range(0, 70).mapToObj(n -> "{\"id\":%d,\"n\":%d}".formatted(n % 10, n)).toList());
    run(
        Stream.concat(
                Stream.of(
                    "ingest",
                    changes.toString(),
                    "--table",
                    "db.t",
                    "--key",
                    "id",
                    "--commit-rows",
                    "1",
                    "--keep-snapshots",
                    "0s"),
                Stream.of(more))
            .toArray(String[]::new));
    assertThat(TableRows.current(table()).stream().map(row -> row.getField("n").toString()))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(60, 70).mapToObj(Integer::toString).toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  @Tag("slow")
  void anIngestionMaintainsItsOwnTables(String version) throws IOException {
    ingestManyCommits("--format-version", version);
    assertThat(table().snapshots()).hasSizeLessThan(25);
    assertThat(stored()).hasSizeLessThan(90);
    assertThat(Long.parseLong(table().currentSnapshot().summary().get("total-data-files")))
        .isLessThan(21);
  }

  @Test
  @Tag("slow")
  void anIngestionCompactsAnotherWritersTableButExpiresNothing() throws IOException {
    lake.catalog()
        .createTable(
            TABLE,
            new Schema(
                Types.NestedField.required(1, "id", Types.LongType.get()),
                Types.NestedField.optional(2, "n", Types.LongType.get())));
    ingestManyCommits();
    assertThat(table().snapshots())
        .hasSizeGreaterThan(70)
        .anyMatch(each -> each.operation().equals("replace"));
  }

  @Test
  @Tag("slow")
  void maintenanceCanBeTurnedOff() throws IOException {
    ingestManyCommits("--maintain", "off");
    assertThat(table().snapshots()).hasSize(70);
  }

  @Test
  void lostConflictsCanBeGivenUpAsTheRefusalSays() throws IOException {
    Path file = Files.writeString(folder.resolve("a.csv"), "id\n1\n1\n");
    run("load", file.toString(), "--table", "db.t", "--key", "id");
    lake.tables(Namespace.of("_sluice")).forEach(lake.catalog()::dropTable);
    Resources resources = new Resources(MemoryBudget.of(ByteSize.mebibytes(8)), 1, folder);
    String refusal =
        catchThrowableOfType(
                SluiceException.class,
                () -> new Loader(lake, resources).conflicts(TABLE).forEach(conflict -> {}))
            .getMessage();
    run(refusal.substring(refusal.indexOf("maintain db.t --keep-conflicts")).split(" "));
    assertThat(run("conflicts", "db.t").get("conflicts")).isEmpty();
  }

  @Test
  void oldConflictsAndRepeatedHistoryPagesGoButLoadsAreRemembered() throws IOException {
    for (int i = 0; i < 3; i++) {
      Path file = Files.writeString(folder.resolve(i + ".csv"), "id\n%1$d\n%1$d\n".formatted(i));
      run("load", file.toString(), "--table", "db.t", "--key", "id");
    }
    maintain();
    assertThat(run("conflicts", "db.t").get("conflicts")).hasSize(3);
    Path records = LocalFileIO.path(table().location()).resolve("_sluice");
    for (Path file : LocalFiles.list(records)) {
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(4))));
    }
    run("maintain", "db.t", "--keep-conflicts", "0s");
    assertThat(run("conflicts", "db.t").get("conflicts")).isEmpty();
    assertThat(LocalFiles.list(records)).hasSize(1);
    assertThat(
            run("load", folder.resolve("0.csv").toString(), "--table", "db.t")
                .get("rows_read")
                .asLong())
        .isZero();
  }
}
