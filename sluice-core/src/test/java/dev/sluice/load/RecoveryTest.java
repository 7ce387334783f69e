package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills, failures and other writers. */
class RecoveryTest extends LakeTest {
  private static final int ROWS = 3000;

  private Path input;

  @BeforeEach
  void loadFirstRows() {
    load(keyed(file("old.csv", "id,p,v", "1,0,old", "-1,0,old")).partitionBy("p"));
    input = file("a.csv", "id,p,v", ROWS + 10, i -> i % ROWS + "," + i % 3 + ",new");
  }

  private void assertLoadedOnceAndTidy() {
    assertThat(rows())
        .hasSize(ROWS + 1)
        .filteredOn(row -> row.endsWith("old"))
        .containsExactly("-1,0,old");
    assertThat(table().snapshots()).hasSize(2);
    assertThat(filesUnder("spill")).isEmpty();
  }

  private void assertNoOrphans() {
    long live = dataFiles().stream().mapToLong(file -> 1 + file.deletes().size()).sum();
    assertThat(filesUnder("tables/db/t/data")).hasSize((int) live);
  }

  @ParameterizedTest
  @CsvSource({
    "parse,''",
    "existing keys,parse",
    "duplicates,parse",
    "write,parse duplicates",
    "checksum,parse duplicates write",
    "commit,parse duplicates write"
  })
  void aKilledLoadReusesItsFinishedStages(String stage, String reused) {
    killAt(stage, request(input));
    assertThat(rows()).hasSize(2);
    LoadResult result = load(request(input));
    assertThat(String.join(" ", result.stagesReused())).isEqualTo(reused);
    assertThat(stages).noneMatch(result.stagesReused()::contains);
    assertThat(List.of(result.rowsRead(), result.rowsDropped(), result.rowsDisplaced()))
        .containsExactly(ROWS + 10L, 10L, 1L);
    assertThat(conflicts()).hasSize(11);
    assertThat(
            table().statisticsFiles().stream()
                .filter(file -> file.snapshotId() == result.snapshotId().orElseThrow())
                .findFirst()
                .orElseThrow()
                .blobMetadata()
                .get(0)
                .properties())
        .containsEntry("ndv", "" + (ROWS + 1));
    assertLoadedOnceAndTidy();
    assertNoOrphans();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 64, 65, 66})
  void aCheckpointThatWasCutShortIsNotBelieved(int bytesLost) throws IOException {
    // The file ends with a line break and a digest of 64 digits.
    killAt("commit", request(input));
    for (Path file : filesUnder("spill")) {
      if (file.endsWith("checkpoint.json")) {
        String whole = Files.readString(file);
        Files.writeString(file, whole.substring(0, whole.length() - bytesLost));
      }
    }
    assertThat(load(request(input)).stagesReused()).isEmpty();
    assertLoadedOnceAndTidy();
  }

  @Test
  void aKillBeforeEachFileIsCreatedLosesAndDoublesNothing() {
    int kills = 0;
    for (boolean done = false; !done; ) {
      AtomicInteger allowed = new AtomicInteger(kills);
      atCreate =
          location -> {
            if (allowed.getAndDecrement() == 0) {
              throw new Killed();
            }
          };
      try {
        load(request(input));
        done = true;
      } catch (Killed e) {
        kills++;
        assertThat(rows()).hasSize(2);
      }
    }
    assertThat(kills).isGreaterThan(6);
    assertLoadedOnceAndTidy();
  }

  @Test
  void changedInputIsParsedAgainEvenWithItsOldSizeAndTime() throws IOException {
    killAt("commit", request(input));
    FileTime time = Files.getLastModifiedTime(input);
    Files.setLastModifiedTime(
        Files.writeString(input, Files.readString(input).replace("new", "NEW")), time);
    assertThat(load(request(input)).stagesReused()).isEmpty();
    assertThat(rows()).noneMatch(row -> row.endsWith("new"));
    assertLoadedOnceAndTidy();
    assertNoOrphans();
  }

  @Test
  void otherOptionsStartOver() {
    killAt("commit", request(input).onDuplicate(OnDuplicate.IGNORE));
    assertThat(load(request(input)).stagesReused()).isEmpty();
    assertLoadedOnceAndTidy();
    assertNoOrphans();
  }

  @Test
  void damagedScratchFilesAndRemovedDataFilesAreMadeAgain() throws IOException {
    killAt("write", request(input));
    Path run =
        filesUnder("spill").stream()
            .filter(path -> path.toString().matches(".*/rows/.*run"))
            .findFirst()
            .orElseThrow();
    byte[] bytes = Files.readAllBytes(run);
    bytes[100] ^= 1;
    Files.write(run, bytes);
    killAt("commit", request(input).checksum(true));
    assertThat(notes).anyMatch(note -> note.contains("damaged"));
    Files.delete(filesUnder("tables/db/t/data/p=2").get(0));
    assertThat(load(request(input)).stagesReused()).containsExactly("parse", "duplicates");
    assertLoadedOnceAndTidy();
  }

  @Test
  void anotherTablesLoadClearsAwayWhatCannotBeResumed() throws IOException {
    LoadRequest.Builder other =
        LoadRequest.into(TableIdentifier.of("db", "other")).input(input).force(true);
    Path foreign = file("spill/sluice-notes/keep.txt", "mine");
    killAt("parse", request(input));
    load(other);
    assertThat(filesUnder("spill")).containsExactly(foreign);

    killAt("commit", request(input));
    load(other);
    Path checkpoint =
        filesUnder("spill").stream()
            .filter(path -> path.endsWith("checkpoint.json"))
            .findFirst()
            .orElseThrow();
    Files.setLastModifiedTime(checkpoint, FileTime.from(Instant.now().minus(Duration.ofDays(2))));
    load(other);
    assertThat(filesUnder("spill")).containsExactly(foreign);
    assertNoOrphans();
  }

  @Test
  void aKillJustAfterTheCommitIsRecognisedEvenWithForce() {
    aroundCommit =
        commit -> {
          commit.run();
          throw new Killed();
        };
    assertThatThrownBy(() -> load(request(input).force(true))).isInstanceOf(Killed.class);
    aroundCommit = Runnable::run;
    assertThat(load(request(input).force(true)).snapshotId()).isEmpty();
    assertLoadedOnceAndTidy();
  }

  @Test
  void aLostReplyToACommitThatHappenedIsASuccess() {
    aroundCommit =
        commit -> {
          commit.run();
          throw new CommitFailedException("The retried request met the first one's result");
        };
    assertThat(load(request(input)).rowsStored()).isEqualTo(ROWS);
    assertLoadedOnceAndTidy();
  }

  @Test
  void aCommitStillOnItsWayKeepsItsFilesAndIsNotDoubled() {
    List<Runnable> inFlight = new ArrayList<>();
    aroundCommit =
        commit -> {
          inFlight.add(commit);
          throw new CommitStateUnknownException(new IOException("timed out"));
        };
    assertThat(catchThrowableOfType(SluiceException.class, () -> load(request(input))).code())
        .isEqualTo(ErrorCode.COMMIT_UNKNOWN);
    aroundCommit = Runnable::run;
    atStage =
        stage -> {
          if (stage.equals("commit")) {
            inFlight.remove(0).run();
          }
        };
    assertThat(load(request(input)).snapshotId()).isEmpty();
    assertLoadedOnceAndTidy();
    assertNoOrphans();
  }

  @Test
  void aFullDiskEndsTheLoadAndLeavesNothing() {
    atCreate =
        location -> {
          if (location.contains("p=2")) {
            throw new UncheckedIOException(
                new FileSystemException(location, null, "No space left on device"));
          }
        };
    assertThat(refused(ErrorCode.DISK_FULL, request(input))).contains("p=2", "Free some space");
  }

  @Test
  void aConcurrentLoadOfTheSameKeysIsResolvedAgainst() {
    AtomicBoolean once = new AtomicBoolean();
    atStage =
        stage -> {
          if (stage.equals("commit") && !once.getAndSet(true)) {
            loadElsewhere(
                request(file("rival.csv", "id,p,v", "1,1,rival", "2,2,rival", "-2,1,rival")));
          }
        };
    assertThat(load(request(input)).rowsDisplaced()).isEqualTo(2);
    assertThat(rows())
        .hasSize(ROWS + 2)
        .filteredOn(row -> !row.endsWith("new"))
        .containsExactly("-1,0,old", "-2,1,rival");
    assertThat(stages)
        .filteredOn("parse"::equals)
        .hasSize(2); // Once for the first rows, once for these.
    assertNoOrphans();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void loadsThatCreateATableAtOnceLeaveUniqueKeys(boolean sharedScratch) throws IOException {
    lake.catalog().dropTable(TABLE);
    Workers.forEach(
        "test",
        4,
        4,
        number -> {
          LoadRequest.Builder request =
              keyed(
                  file(
                      "in" + number + ".csv",
                      "id,v",
                      1000,
                      i -> (i + 100 * number) + "," + number));
          assertThat((sharedScratch ? load(request) : loadElsewhere(request)).rowsStored())
              .isEqualTo(1000);
        });
    assertThat(rows()).extracting(row -> row.split(",")[0]).hasSize(1300).doesNotHaveDuplicates();
    assertThat(table().snapshots()).hasSize(4);
  }
}
