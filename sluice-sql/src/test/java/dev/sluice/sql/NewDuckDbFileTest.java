package dev.sluice.sql;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.connector.NewFile;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.Notes;
import dev.sluice.deliver.TableSink;
import dev.sluice.internal.io.DirectoryLock;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NewDuckDbFileTest extends DuckDbFixture {
  private Path drafts() {
    return database.resolveSibling(
        ".sluice-new-%08x".formatted(database.getFileName().toString().hashCode()));
  }

  @Test
  void theFileIsWholeWhenItAppears() throws Exception {
    List<String> events = new ArrayList<>();
    try (WatchService watcher = folder.getFileSystem().newWatchService();
        DuckDbConnection connection = new DuckDbConnection(database, memory)) {
      folder.register(watcher, ENTRY_CREATE, ENTRY_MODIFY);
      connection.createFile();
      Files.createFile(folder.resolve("end"));
      while (!events.contains("ENTRY_CREATE end")) {
        WatchKey key = watcher.take();
        key.pollEvents().forEach(event -> events.add(event.kind() + " " + event.context()));
        key.reset();
      }
    }
    assertThat(events)
        .contains("ENTRY_CREATE shop.duckdb")
        .doesNotContain("ENTRY_MODIFY shop.duckdb");
    assertThat(sql("SELECT count(*) FROM duckdb_tables()")).containsExactly("0");
    assertThat(drafts()).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4096, 8192})
  void aDraftThatACrashCutIsMadeAgain(int length) throws Exception {
    sql("CHECKPOINT");
    cut(Files.move(database, Files.createDirectory(drafts()).resolve("draft.duckdb")), length);
    load("id\n1\n");
    assertThat(deliver()).isEqualTo(1);
    assertThat(rows()).containsExactly("1");
    assertThat(drafts()).doesNotExist();
  }

  @Test
  void aFailedWriteLeavesNothing() {
    assertThatThrownBy(
            () ->
                NewFile.create(database, NewDuckDbFileTest::writeAndFail, DuckDbConnection::logOf))
        .hasMessageContaining("No space left");
    assertThat(database).doesNotExist();
    assertThat(drafts()).doesNotExist();
  }

  private static void writeAndFail(Path draft) {
    try {
      Files.write(draft, new byte[4096]);
      throw new IOException("No space left on device");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @ParameterizedTest
  @CsvSource({"shop.duckdb, shop.duckdb.wal", "a?b?.duckdb, a.wal?b?.duckdb"})
  void theLogOfADeletedDatabaseIsNotPlayed(String file, String log) throws Exception {
    database = folder.resolve(file);
    commitToTheLog("old");
    assertThat(folder.resolve(log)).isNotEmptyFile();
    Files.delete(database);
    load("id\n2\n");
    assertThat(deliver()).isEqualTo(1);
    assertThat(sql("SELECT table_name FROM duckdb_tables()"))
        .containsExactlyInAnyOrder("orders", "cursors");
  }

  @Test
  void aDatabaseThatAppearsMeanwhileKeepsItsLog() throws Exception {
    NewFile.create(database, draft -> commitToTheLog("theirs"), DuckDbConnection::logOf);
    assertThat(sql("FROM theirs")).containsExactly("7");
  }

  private void commitToTheLog(String table) {
    try {
      sql("PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE " + table + " AS SELECT 7 AS id");
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void takesTheLongestNameThatDuckDbDoes() throws SQLException {
    database = folder.resolve("n".repeat(255 - ".wal".length()));
    load("id\n1\n");
    deliver();
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void onlyOneDeliveryCreatesTheFile() throws IOException {
    load("id\n1\n");
    DirectoryLock other = DirectoryLock.tryAcquire(drafts()).orElseThrow();
    try (other) {
      assertStops(this::deliver, ErrorCode.TARGET_FAILED, "Another delivery is creating");
      assertThat(database).doesNotExist();
    }
    assertThat(deliver()).isEqualTo(1);
  }

  @Test
  void aLinkLeadsToWhereTheFileIsMade() throws IOException, SQLException {
    Path real = Files.createDirectory(folder.resolve("disk")).resolve("real.duckdb");
    Files.createSymbolicLink(database, folder.relativize(real));
    load("id\n1\n");
    deliver();
    assertThat(database).isSymbolicLink();
    database = real;
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void aLinkIntoAMissingFolderIsRefused() throws IOException {
    Path disk = folder.resolve("unmounted");
    Files.createSymbolicLink(database, disk.resolve("real.duckdb"));
    load("id\n1\n");
    assertStops(this::deliver, ErrorCode.IO_ERROR, "unmounted");
    assertThat(disk).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "0, TARGET_MISMATCH, delete it if it is empty",
    "4096, TARGET_FAILED, Move both away",
    "8192, TARGET_FAILED, Move both away"
  })
  void aFileThatIsCutShortIsRefusedWithACureThatWorks(int length, ErrorCode code, String cure)
      throws Exception {
    load("id\n1\n");
    deliver();
    cut(database, length);
    assertStops(this::deliver, code, cure);
    assertThat(database).hasSize(length);
    Files.move(database, folder.resolve("cut.duckdb"));
    assertThat(deliver()).isEqualTo(1);
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void aBackupUnderTheLogOfALaterWindowIsRefusedAndLeftAsItIs() throws Exception {
    loadById("id,name\n1,a\n2,b\n");
    deliver();
    byte[] backup = Files.readAllBytes(database);
    loadById("id,name\n1,changed\n");
    deliver();
    loadById("id,name\n3,c\n");
    restore(backup, deliverAndCopyTheLog());

    assertStops(this::deliver, ErrorCode.TARGET_FAILED, ".wal file does not fit");
    assertThatThrownBy(this::rows).hasMessageContaining("replaying WAL");
    assertThat(database).hasBinaryContent(backup);
    Files.delete(log());
    deliver();
    assertThat(rows()).containsExactly("1|changed", "2|b", "3|c");
  }

  @Test
  void theLogOfTheVeryNextWindowIsPlayed() throws Exception {
    loadById("id,name\n1,a\n2,b\n");
    deliver();
    byte[] before = Files.readAllBytes(database);
    loadById("id,name\n1,changed\n");
    restore(before, deliverAndCopyTheLog());

    assertThat(deliver()).isZero();
    assertThat(rows()).containsExactly("1|changed", "2|b");
    assertThat(sql("SELECT count(*) FROM duckdb_sequences()")).containsExactly("1");
  }

  private Path log() {
    return Path.of(database + ".wal");
  }

  private void restore(byte[] file, byte[] log) throws IOException {
    Files.write(database, file);
    Files.write(log(), log);
  }

  /** The log as a kill between the commit and the checkpoint would leave it. */
  private byte[] deliverAndCopyTheLog() {
    List<byte[]> logs = new ArrayList<>();
    deliverer()
        .deliver(
            name,
            new BeforeClosing(sink(), () -> logs.add(Files.readAllBytes(log()))),
            DeliveryOptions.DEFAULTS,
            Progress.NONE);
    return logs.get(0);
  }

  /** Does something while the file is still open at the end of a round. */
  private record BeforeClosing(TableSink sink, Closeable action) implements TableSink {
    @Override
    public String address() {
      return sink.address();
    }

    @Override
    public boolean keepsCursor() {
      return true;
    }

    @Override
    public Session open(Notes notes) throws IOException {
      Session session = sink.open(notes);
      return (Session)
          Proxy.newProxyInstance(
              Session.class.getClassLoader(),
              new Class<?>[] {Session.class},
              (proxy, method, arguments) -> {
                if (method.getName().equals("close")) {
                  action.close();
                }
                return method.invoke(session, arguments);
              });
    }
  }

  @Test
  void aBackupUnderANewerLogIsRefusedWithACureThatWorks() throws Exception {
    // Only in a file of DuckDB's newest storage version does a log name its checkpoint.
    sql("SELECT 1");
    load("id\n1\n");
    deliver();
    byte[] backup = Files.readAllBytes(database);
    load("id\n2\n");
    deliver();
    commitToTheLog("newer");
    Files.write(database, backup);
    assertStops(this::deliver, ErrorCode.TARGET_FAILED, ".wal file does not fit");
    Files.delete(Path.of(database + ".wal"));
    assertThat(deliver()).isEqualTo(1);
    assertThat(rows()).containsExactly("1", "2");
  }

  private static void cut(Path file, int length) throws IOException {
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), length));
  }
}
