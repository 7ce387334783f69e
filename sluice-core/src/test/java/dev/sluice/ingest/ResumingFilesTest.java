package dev.sluice.ingest;

import static dev.sluice.testkit.Zips.gzip;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.github.luben.zstd.Zstd;
import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.lake.internal.StateTables;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Inputs that grow, change, or are read again. The table has no key, so every double shows. */
@Timeout(120)
class ResumingFilesTest extends FileFixture {
  private FutureTask<IngestResult> follower;
  private volatile Ingestion followed;

  @BeforeEach
  void intoOneTable() {
    options.table(TABLE);
  }

  @AfterEach
  void stopFollowing() {
    if (follower != null && !follower.isDone()) {
      followed.stop();
      catchThrowable(follower::get);
    }
  }

  private void start(FileSource source) {
    follower =
        new FutureTask<>(
            () ->
                run(
                    new EventSource() {
                      @Override
                      public String id() {
                        return source.id();
                      }

                      @Override
                      public void run(Ingestion ingestion) throws IOException {
                        followed = ingestion;
                        source.run(ingestion);
                      }
                    }));
    new Thread(follower).start();
  }

  private void follow(Path path) {
    options.follow(true).commitInterval(Duration.ofMillis(50));
    start(FileSource.of(path, format.build()));
  }

  private void await(BooleanSupplier condition) throws Exception {
    while (!condition.getAsBoolean()) {
      assertThat(follower.isDone() ? follower.get() : null).as("a source that ended").isNull();
      Thread.sleep(20);
    }
  }

  private void awaitEvents(long count) throws Exception {
    await(() -> followed != null && followed.result().events() >= count);
  }

  @Test
  void aFileThatHasGrownGoesOnWhereItStopped() {
    Path file = append("a.csv", "id,v\n1,a");
    assertThat(ingest(file).events()).isOne();
    assertThat(ingest(file).events()).isZero();
    append("a.csv", "\n2,\"b\nb\"\n");
    assertThat(ingest(file).events()).isOne();
    assertThat(rows()).containsExactly("1,a", "2,b\nb");
    assertThat(table().snapshots()).hasSize(2);
  }

  @Test
  void jsonThatIsCutAtAnyByteIsNeverTakenEarly() {
    String text = json("{'id':1,'v':'a}\\'é'}\r\n\n{'id':2,'v':null}\n");
    byte[] bytes = text.getBytes(UTF_8);
    for (int length = 0; length <= bytes.length; length++) {
      ingest(file("a.json", Arrays.copyOf(bytes, length)));
    }
    assertThat(rows()).containsExactly("1,a}\"é", "2,NULL");
    assertThat(notes).isNotEmpty().allMatch(note -> note.contains("unfinished"));
  }

  @Test
  void aShortLastRowOfCsvIsLeftForLater() {
    Path file = append("a.csv", "id,v\n1,a\n2");
    ingest(file);
    assertThat(notes).singleElement().asString().contains("unfinished");
    ingest(append("a.csv", "3,b\n"));
    assertThat(rows()).containsExactly("1,a", "23,b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "id\n1\n",
        "id\n7\n2\n",
        "id\n7\n2\n3\n",
        "id\n1\n23\n",
        "n\n1\n2\n3\n",
        "id\n\n1\n2\n"
      })
  void aFileThatIsNotWhatItWasIsRefused(String replacement) {
    ingest(append("a.csv", "id\n1\n2\n"));
    Path file = file("a.csv", replacement.getBytes(UTF_8));
    assertThat(stops(ErrorCode.POSITION_LOST, () -> ingest(file)))
        .contains("a.csv", "line 3", "--source-id");
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void aFolderIsReadInNaturalOrderAndItsFilesMayGo() throws IOException {
    options.key(null, List.of("id"));
    file("in/part-10.csv.gz", gzip("id,v\n1,ten\n"));
    file("in/part-2.csv.zst", Zstd.compress("id,v\n1,two\n2,two\n".getBytes(UTF_8)));
    append("in/.part-11.csv", "id,v\n1,hidden\n");
    append("in/README.txt", "id,v\n1,other\n");
    ingest(folder.resolve("in"));
    assertThat(rows()).containsExactly("1,ten", "2,two");
    assertThat(notes).singleElement().asString().contains("README.txt");
    Files.delete(folder.resolve("in/part-2.csv.zst"));
    append("in/sub/1.csv", "id,v\n3,sub\n");
    assertThat(ingest(folder.resolve("in")).events()).isOne();
  }

  @Test
  void aRotatedOrRenamedFileIsNotReadTwice() throws IOException {
    Path file = append("in/log.csv", "id\n1\n");
    ingest(folder.resolve("in"));
    Files.move(file, folder.resolve("in/log.1.csv"));
    assertThat(stops(ErrorCode.ALREADY_LOADED, () -> ingest(folder.resolve("in"))))
        .contains("log.1.csv");
    append("in/log.csv", "id\n22\n");
    stops(ErrorCode.POSITION_LOST, () -> ingest(folder.resolve("in")));
    assertThat(rows()).containsExactly("1");
  }

  /** Fails every commit of a checkpoint that comes after a commit of rows. */
  private void crashBeforeTheCheckpoint(Runnable ingestion) {
    int before = lake.find(TABLE).map(table -> table.history().size()).orElse(0);
    aroundCommit =
        commit -> {
          if (lake.find(TABLE).map(table -> table.history().size()).orElse(0) > before) {
            throw new Killed();
          }
          commit.run();
        };
    assertThat(catchThrowable(ingestion::run)).isNotNull();
    aroundCommit = Runnable::run;
  }

  @ParameterizedTest
  @ValueSource(strings = {"id\n1\n7\n3\n4\n", "id\n1\n2\n", "id\n1\n2\n8\n", "id\n1\n2\n9\n"})
  void aTableAheadOfTheCheckpointIsCheckedAgainstTheInputToo(String replacement) {
    options.sourceId("s");
    pipe("id\n1\n");
    crashBeforeTheCheckpoint(() -> pipe("id\n1\n2\n3\n"));
    assertThat(rows()).containsExactly("1", "2", "3");
    options.commitRows(1);
    stops(ErrorCode.POSITION_LOST, () -> pipe(replacement));
    stops(ErrorCode.POSITION_LOST, () -> ingest(file("a.csv", replacement.getBytes(UTF_8))));
    assertThat(pipe("id\n1\n2\n3\n4\n").skipped()).isEqualTo(2);
    assertThat(rows()).containsExactly("1", "2", "3", "4");
  }

  @Test
  void aStreamWithNoIdIsAllNewAndSaysSo() {
    crashBeforeTheCheckpoint(() -> pipe("id\n1\n2\n"));
    pipe("id\n1\n");
    pipe("id\n3");
    assertThat(rows()).containsExactly("1", "1", "2", "3");
    assertThat(notes).hasSize(3).allMatch(note -> note.contains("--source-id"));
  }

  @Test
  void aQuietStreamIsCommittedAndCanBeStopped() throws Exception {
    options.commitInterval(Duration.ofMillis(50));
    PipedOutputStream writer = new PipedOutputStream();
    start(FileSource.of(new PipedInputStream(writer), "input", format.build()));
    writer.write("id,v\n1,a\n2,hal".getBytes(UTF_8));
    writer.flush();
    awaitEvents(1);
    followed.stop();
    assertThat(follower.get().events()).isOne();
    assertThat(rows()).containsExactly("1,a");
  }

  @Test
  void followingTakesNewFilesAndWholeLines() throws Exception {
    append("in/1.csv", "id,v\n1,a\n2,hal");
    follow(folder.resolve("in"));
    awaitEvents(1);
    append("in/1.csv", "f\n3,\"open");
    awaitEvents(2);
    byte[] compressed = gzip("id,v\n4,d\n");
    file("in/2.csv.gz", Arrays.copyOf(compressed, compressed.length - 9));
    append("in/3.json", json("{'id':5,'v':'e'}"));
    await(() -> notes.stream().anyMatch(note -> note.contains("quote")));
    append("in/1.csv", "\"\n");
    awaitEvents(3);
    assertThat(rows()).containsExactly("1,a", "2,half", "3,open");
    Files.write(
        folder.resolve("in/2.csv.gz"),
        Arrays.copyOfRange(compressed, compressed.length - 9, compressed.length),
        StandardOpenOption.APPEND);
    awaitEvents(5);
    followed.stop();
    assertThat(follower.get().events()).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "json"})
  void aLargeFileIsFollowedFromItsLastLine(String kind) throws Exception {
    IntFunction<String> line =
        i ->
            (kind.equals("csv") ? "%d,%s\n" : json("{'id':%d,'v':'%s'}\n"))
                .formatted(i, "x".repeat(1000));
    Path file =
        append(
            "a",
            "\uFEFF"
                + (kind.equals("csv") ? "id,v\n" : "")
                + IntStream.range(0, 1500).mapToObj(line).collect(Collectors.joining()));
    follow(file);
    for (int i = 1500; i < 1503; i++) {
      awaitEvents(i);
      append("a", line.apply(i));
    }
    awaitEvents(1503);
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.write(
          ByteBuffer.wrap(("y".repeat(9) + line.apply(0)).getBytes(UTF_8)), channel.size() - 9);
    }
    assertThat(catchThrowable(follower::get)).hasMessageContaining("not what it was");
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.truncate(channel.size() - line.apply(0).length() - line.apply(1502).length());
    }
    options.follow(false);
    assertThat(ingest(append("a", line.apply(1502) + line.apply(1503))).events()).isOne();
    assertThat(rows("db.t", "id")).hasSize(1504).doesNotHaveDuplicates();
  }

  @Test
  void aStopInTheMiddleOfASpillCommitsWhatWasRead() throws Exception {
    memory = ByteSize.mebibytes(4);
    options.commitRows(20_000);
    Path file = file("a.csv", "id,v", 200_000, i -> i + ",some text to fill the sorter");
    start(FileSource.of(file, format.build()));
    awaitEvents(1);
    followed.stop();
    long first = follower.get().events();
    assertThat(first + ingest(file).events()).isEqualTo(200_000);
    assertThat(table().currentSnapshot().summary()).containsEntry("total-records", "200000");
  }

  @Test
  void aFinishedFileIsNotCalledDoneForATableThatLacksIt() {
    options.table(TABLE);
    Path file = append("rows.csv", "id\n1\n");
    ingest(file);
    long first = lake.table(TABLE).currentSnapshot().snapshotId();
    ingest(append("rows.csv", "2\n"));

    options.table(Lake.tableName("db.other"));
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("db.other");
    options.table(TABLE);
    lake.table(TABLE).manageSnapshots().rollbackTo(first).commit();
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("rolled back");
    lake.catalog().dropTable(TABLE);
    assertThat(stops(ErrorCode.SNAPSHOT_NEEDED, () -> ingest(file))).contains("dropped");
  }

  @Test
  void aCheckpointWhoseFilesAreGoneNamesTheCure() throws IOException {
    options.table(TABLE);
    Path file = append("rows.csv", "id\n1\n");
    ingest(file);
    Table state = lake.table(lake.tables(StateTables.NAMESPACE).get(0));
    LocalFiles.deleteTree(LocalFileIO.path(state.location()));
    assertThat(stops(ErrorCode.POSITION_LOST, () -> ingest(file))).contains("--source-id");
  }
}
