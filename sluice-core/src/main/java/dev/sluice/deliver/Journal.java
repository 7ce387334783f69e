package dev.sluice.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangeSource;
import dev.sluice.changes.internal.Cut;
import dev.sluice.changes.internal.PlanStore;
import dev.sluice.connector.Digests;
import dev.sluice.connector.Json;
import dev.sluice.connector.TableNames;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.StoredList;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** One delivery's state: its cursor, its open window with every chunk, and the sink's notes. */
final class Journal implements Closeable {
  private static final int FORMAT = 1;
  private static final String FILE = "journal.db";
  private static final String OWN_SCOPE = "journal";
  private static final String QUESTION_SCOPE = "question";
  private static final String STATE = "state";
  private static final String ABANDONED = "abandoned";
  private static final String LAST_ROUND = "last-round";
  private static final String UNANSWERED = "";

  final Path folder;
  private final Closer closer;
  private final Database database;
  private final JournalNotes own;
  private final JournalNotes questions;
  private final PlanStore files;
  private final StoredList<Cut> cuts;
  private final RepairRows repairs;
  private State state;

  /**
   * Whose journal it is.
   *
   * @param table the parts of the table's name; none for a caller's own source
   */
  record Owner(String source, List<String> table, String target) {
    static Owner of(TableIdentifier name, TableSink sink) {
      return new Owner(name.toString(), TableNames.parts(name), sink.address());
    }

    Path folder(Path stateDirectory) {
      String plain = source.replaceAll("[^A-Za-z0-9_.-]", "_");
      return folders(stateDirectory)
          .resolve(
              plain.substring(0, Math.min(plain.length(), 64))
                  + "-"
                  + Digests.of(Json.text(List.of(source, table, target))).substring(0, 16));
    }
  }

  /**
   * Why the last round stopped.
   *
   * @param incarnation that of the window which it left open
   */
  record Refusal(ErrorCode code, String message, @Nullable String incarnation) {}

  record State(
      int format,
      Owner owner,
      Cursor.@Nullable Stored cursor,
      @Nullable String deliveredAt,
      @Nullable OpenWindow open,
      @Nullable Refusal refusal) {}

  private Journal(Path folder, Database database, Owner owner, Closer undo) throws IOException {
    this.folder = folder;
    this.database = database;
    this.own = new JournalNotes(database, OWN_SCOPE);
    this.questions = new JournalNotes(database, QUESTION_SCOPE);
    this.state =
        read(database, owner.source()).orElse(new State(FORMAT, owner, null, null, null, null));
    database.transaction(
        () -> {
          JournalNotes.createTable(database);
          database.update(
              "CREATE TABLE IF NOT EXISTS acknowledged (chunk INTEGER PRIMARY KEY, rows INTEGER NOT"
                  + " NULL)");
        });
    this.files = new PlanStore(database);
    this.cuts = new StoredList<>(database, "chunks", Cut.class);
    this.repairs = new RepairRows(database);
    this.closer = undo.transfer();
  }

  private static Path folders(Path stateDirectory) {
    return stateDirectory.resolve("deliveries");
  }

  /** Takes the journal for this deliverer alone, starting it if need be. */
  static Journal acquire(Path stateDirectory, Owner owner) throws IOException {
    Path folder = Files.createDirectories(owner.folder(stateDirectory));
    try (Closer undo = new Closer()) {
      undo.add(
          DirectoryLock.tryAcquire(folder)
              .orElseThrow(
                  () ->
                      new SluiceException(
                          ErrorCode.STATE_LOCKED,
                          "Another deliverer is sending %s to %s, and holds %s. Stop it, or let it do the work."
                              .formatted(owner.source(), owner.target(), folder))));
      boolean created = !Files.exists(folder.resolve(FILE));
      Database database = undo.add(Database.durable(folder.resolve(FILE)));
      for (Path changed = folder;
          created && changed.startsWith(stateDirectory);
          changed = LocalFiles.parent(changed)) {
        LocalFiles.syncDirectory(changed);
      }
      return new Journal(folder, database, owner, undo);
    }
  }

  /** A copy to plan with, without the open window's files. The journal itself is not changed. */
  static Journal copy(Path stateDirectory, Owner owner, Database scratch) throws IOException {
    JournalNotes.createTable(scratch);
    Path file = owner.folder(stateDirectory).resolve(FILE);
    if (Files.exists(file)) {
      try (Database original = Database.durable(file)) {
        if (read(original, owner.source()).isPresent()) {
          original.any(
              row ->
                  scratch.update(
                          "INSERT INTO notes VALUES (?, ?, ?)",
                          row.getString(1),
                          row.getString(2),
                          row.getString(3))
                      < 0,
              "SELECT scope, name, value FROM notes");
        }
      }
    }
    return new Journal(owner.folder(stateDirectory), scratch, owner, new Closer());
  }

  /** What is done with each journal of a state directory, whether or not it is in use. */
  interface Visitor {
    void visit(Path folder, State state, Database database) throws IOException;
  }

  static void forEach(Path stateDirectory, Visitor visitor) throws IOException {
    for (Path folder : LocalFiles.list(folders(stateDirectory))) {
      if (Files.exists(folder.resolve(FILE))) {
        try (Database database = Database.durable(folder.resolve(FILE))) {
          Optional<State> state = read(database, folder.toString());
          if (state.isPresent()) {
            visitor.visit(folder, state.get(), database);
          }
        }
      }
    }
  }

  private static Optional<State> read(Database database, String name) throws IOException {
    Optional<String> json =
        database.exists("SELECT 1 FROM sqlite_master WHERE name = 'notes'")
            ? new JournalNotes(database, OWN_SCOPE).get(STATE)
            : Optional.empty();
    return json.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Json.readVersioned(
                json.get().getBytes(UTF_8), State.class, FORMAT, "The journal of " + name));
  }

  private void save(State next, Database.Work with) throws IOException {
    database.transaction(
        () -> {
          with.run();
          own.put(STATE, Json.text(next));
        });
    state = next;
  }

  Optional<Cursor> cursor() {
    return Optional.ofNullable(state.cursor()).map(Cursor::new);
  }

  Optional<OpenWindow> openWindow() {
    return Optional.ofNullable(state.open());
  }

  Optional<Refusal> refusal() {
    return Optional.ofNullable(state.refusal());
  }

  void setRefusal(@Nullable Refusal refusal) throws IOException {
    if (!Objects.equals(refusal, state.refusal())) {
      save(
          new State(
              FORMAT, state.owner(), state.cursor(), state.deliveredAt(), state.open(), refusal),
          () -> {});
    }
  }

  /** Records the day of a round. */
  void noteRound(Instant time) throws IOException {
    String day = time.truncatedTo(ChronoUnit.DAYS).toString();
    if (!own.get(LAST_ROUND).equals(Optional.of(day))) {
      own.put(LAST_ROUND, day);
    }
  }

  /** The end of the day of the last round, or else the time of the last window. */
  static Optional<Instant> lastActive(State state, Database database) throws IOException {
    return new JournalNotes(database, OWN_SCOPE)
        .get(LAST_ROUND)
        .map(day -> Instant.parse(day).plus(1, ChronoUnit.DAYS))
        .or(() -> Optional.ofNullable(state.deliveredAt()).map(Instant::parse));
  }

  /** For the notes of the delivery itself, as opposed to the sink's. */
  Notes ownNotes() {
    return own;
  }

  Notes sinkNotes() {
    return new JournalNotes(database, "sink");
  }

  JournalNotes windowNotes() {
    return new JournalNotes(database, "window");
  }

  PlanStore files() {
    return files;
  }

  RepairRows repairs() {
    return repairs;
  }

  void inOneStep(Database.Work work) throws IOException {
    database.transaction(work);
  }

  StoredList<Cut> cuts() {
    return cuts;
  }

  /** The window's files are in {@link #files} already. */
  void open(OpenWindow window) throws IOException {
    save(
        new State(
            FORMAT, state.owner(), state.cursor(), state.deliveredAt(), window, state.refusal()),
        () -> {});
  }

  /** Records the chunks of the open window, unless they are recorded. */
  void cutOnce(ChangeSource changes, long chunkBytes) throws IOException {
    if (cuts.size() == 0) {
      database.transaction(() -> changes.cut(chunkBytes, cuts));
    }
  }

  void acknowledge(long chunk, long rows) throws IOException {
    database.update("INSERT INTO acknowledged VALUES (?, ?)", chunk, rows);
  }

  boolean isAcknowledged(long chunk) throws IOException {
    return database.exists("SELECT 1 FROM acknowledged WHERE chunk = ?", chunk);
  }

  /** Empty until every chunk of the open window is acknowledged. */
  Optional<Acknowledgement> acknowledgement() throws IOException {
    if (database.number("SELECT count(*) FROM acknowledged") != cuts.size()) {
      return Optional.empty();
    }
    return Optional.of(
        new Acknowledgement(
            openWindow().orElseThrow().cursor(),
            database.number("SELECT coalesce(sum(rows), 0) FROM acknowledged")));
  }

  /** Whether the target can have seen nothing of the open window. */
  boolean isUntouched() throws IOException {
    return windowNotes().isEmpty() && !database.exists("SELECT 1 FROM acknowledged");
  }

  void commit(Acknowledgement acknowledgement) throws IOException {
    if (openWindow().orElseThrow().kind() == Window.Kind.RELOAD) {
      own.remove(ABANDONED);
    }
    endWindow(
        acknowledgement.cursor().stored(),
        Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
  }

  void discardWindow() throws IOException {
    endWindow(state.cursor(), state.deliveredAt());
  }

  /** Gives a window up. If some of it may have arrived, only a reload can follow. */
  void abandonWindow() throws IOException {
    if (!isUntouched()) {
      own.put(ABANDONED, "");
    }
    discardWindow();
  }

  boolean awaitsReload() throws IOException {
    return own.get(ABANDONED).isPresent();
  }

  /** Takes the word of a sink that keeps the cursor with the rows. */
  void follow(Optional<Cursor> kept) throws IOException {
    if (state.open() != null || !kept.equals(cursor())) {
      endWindow(kept.map(Cursor::stored).orElse(null), state.deliveredAt());
    }
  }

  private void endWindow(Cursor.@Nullable Stored cursor, @Nullable String time) throws IOException {
    save(
        new State(FORMAT, state.owner(), cursor, time, null, state.refusal()),
        () -> {
          files.clear();
          cuts.clear();
          repairs.clear();
          windowNotes().clear();
          questions.clear();
          database.update("DELETE FROM acknowledged");
        });
  }

  Optional<Boolean> ask(String label) throws IOException {
    String answer = questions.get(label).orElse(UNANSWERED);
    if (answer.equals(UNANSWERED)) {
      questions.put(label, UNANSWERED);
      return Optional.empty();
    }
    questions.remove(label);
    return Optional.of(Boolean.parseBoolean(answer));
  }

  /** Returns whether this journal was asking. */
  static boolean answer(Database database, String label, boolean loaded) throws IOException {
    return database.update(
            "UPDATE notes SET value = ? WHERE scope = ? AND name = ?",
            Boolean.toString(loaded),
            QUESTION_SCOPE,
            label)
        > 0;
  }

  /** For the time between rounds, since a process may follow any number of tables. */
  void releaseMemory() throws IOException {
    database.release();
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
