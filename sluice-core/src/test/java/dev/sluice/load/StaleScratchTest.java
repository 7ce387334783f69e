package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scratch space that is out of date, or another warehouse's, never harms a table. */
class StaleScratchTest extends LakeTest {
  private static final TableIdentifier OTHER = TableIdentifier.of("db", "other");

  private Path input;
  private Path later;

  @BeforeEach
  void writeInputs() {
    input = file("a.csv", "id", "1");
    later = file("b.csv", "id", "2");
  }

  private static void copy(Path from, Path to) throws IOException {
    LocalFiles.deleteTree(to);
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }

  /** Commits the input, then puts back the scratch space from before the commit. */
  private void loadAndRestoreScratch(LoadRequest.Builder request) throws IOException {
    killAt("commit", request);
    copy(spill(), folder.resolve("backup"));
    assertThat(load(request).stagesReused()).contains("write");
    copy(folder.resolve("backup"), spill());
  }

  private Path checkpoint() {
    return filesUnder("spill").stream()
        .filter(path -> path.endsWith("checkpoint.json"))
        .findFirst()
        .orElseThrow();
  }

  private void sweepAfterTwoDays() throws IOException {
    Files.setLastModifiedTime(checkpoint(), FileTime.from(Instant.now().minus(Duration.ofDays(2))));
    load(LoadRequest.into(OTHER).input(later));
    assertThat(filesUnder("spill")).isEmpty();
  }

  @Test
  void aCheckpointLostAfterTheCommit() throws IOException {
    aroundCommit =
        commit -> {
          commit.run();
          throw new Killed();
        };
    assertThatThrownBy(() -> load(request(input))).isInstanceOf(Killed.class);
    aroundCommit = Runnable::run;
    assertThat(filesUnder("spill")).noneMatch(path -> path.endsWith("uncommitted.jsonl"));
    Files.delete(checkpoint());
    load(request(later));
    assertThat(rows()).containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void scratchRestoredFromBeforeTheCommit(boolean sweep) throws IOException {
    loadAndRestoreScratch(keyed(input));
    if (sweep) {
      sweepAfterTwoDays();
    }
    load(request(later));
    assertThat(rows()).containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theSnapshotsAloneProtectALoadWhoseHistoryIsLost(boolean expired) throws IOException {
    loadAndRestoreScratch(request(input));
    LocalFiles.deleteTree(folder.resolve("tables/db/t/_sluice"));
    if (expired) {
      table().newAppend().commit();
      expireAllButCurrent();
    }
    sweepAfterTwoDays();
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void theHistoryPageAloneProtectsARenamedTable() throws IOException {
    loadAndRestoreScratch(request(input));
    TableIdentifier renamed = TableIdentifier.of("db", "renamed");
    lake.catalog().renameTable(TABLE, renamed);
    sweepAfterTwoDays();
    lake.catalog().renameTable(renamed, TABLE);
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void committedFilesAreNotCommittedAgain() throws IOException {
    load(request(later));
    loadAndRestoreScratch(request(input).force(true));
    assertThat(load(request(input).force(true)).stagesReused()).doesNotContain("write");
    assertThat(dataFiles())
        .extracting(file -> file.file().location())
        .hasSize(3)
        .doesNotHaveDuplicates();
  }

  @Test
  void aCopiedWarehouseLeavesTheOriginalsFilesAlone() throws IOException {
    try (Lake original = Lake.local(folder.resolve("one"))) {
      lake = original;
      load(request(later));
      killAt("commit", request(input));
    }
    copy(folder.resolve("one"), folder.resolve("two"));
    List<Path> written = filesUnder("one/db/t");
    try (Lake copied = Lake.local(folder.resolve("two"))) {
      lake = copied;
      sweepAfterTwoDays();
    }
    assertThat(filesUnder("one/db/t")).isEqualTo(written);
  }

  @Test
  void warehousesThatShareScratchEachKeepTheirOwnWork() {
    try (Lake one = Lake.local(folder.resolve("one"));
        Lake two = Lake.local(folder.resolve("two"))) {
      lake = one;
      killAt("commit", request(input));
      lake = two;
      assertThat(load(request(input)).stagesReused()).isEmpty();
      assertFilesAreInTheTablesFolder();
      lake = one;
      assertThat(load(request(input)).stagesReused()).contains("write");
      assertFilesAreInTheTablesFolder();
    }
  }

  @Test
  void catalogsOfOneNameDoNotShareWrittenFiles() {
    killAt("commit", request(input));
    try (JdbcCatalog namesake = new JdbcCatalog(properties -> new LocalFileIO(), null, true)) {
      namesake.initialize(
          lake.catalog().name(),
          Map.of(
              "uri",
              "jdbc:sqlite:" + folder.resolve("namesake.db"),
              "warehouse",
              LocalFileIO.location(folder.resolve("namesake"))));
      lake = Lake.of(namesake);
      assertThat(load(request(input)).stagesReused()).doesNotContain("write");
      assertFilesAreInTheTablesFolder();
    }
  }

  private void assertFilesAreInTheTablesFolder() {
    assertThat(rows()).containsExactly("1");
    assertThat(dataFiles()).allMatch(file -> file.file().location().startsWith(table().location()));
  }
}
