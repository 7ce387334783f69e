package dev.sluice.cdc;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.CaptureState.Phase;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.connector.Json;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.SchemaPolicy;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The tables and the bookmark: keeps them in step with the catalog, and stores them in the lake.
 */
final class CapturedTables<D extends Definition<D>> {
  private static final long REVIEW_NANOS = Duration.ofSeconds(1).toNanos();

  /** A large catalog is read less often, so that it takes this small a part of the time. */
  private static final int REVIEW_SHARE = 20;

  private final Ingestion ingestion;
  private final Database<D> database;
  private final Map<String, CapturedTable<D>> tables = new LinkedHashMap<>();
  private @Nullable String bookmark;
  private boolean streaming;
  private volatile Consumer<String> onStored = stored -> {};
  private long nextReview;

  CapturedTables(Ingestion ingestion, Database<D> database) throws IOException {
    this.ingestion = ingestion;
    this.database = database;
    CaptureState saved = CaptureState.read(ingestion.savedState());
    bookmark = saved.bookmark();
    streaming = saved.streaming();
    for (CaptureState.Entry entry : saved.tables()) {
      D definition = Json.read(Json.write(entry.definition()), database.definitionType());
      tables.put(definition.id(), new CapturedTable<>(ingestion, definition, entry));
    }
  }

  Collection<CapturedTable<D>> all() {
    return tables.values();
  }

  @Nullable CapturedTable<D> find(String id) {
    return tables.get(id);
  }

  @Nullable String bookmark() {
    return bookmark;
  }

  void moveTo(String next) {
    bookmark = next;
  }

  boolean isStreaming() {
    return streaming;
  }

  void startStreaming(Log log) {
    streaming = true;
    onStored = log::acknowledge;
  }

  void checkpoint() {
    String at = requireNonNull(bookmark, "bookmark");
    List<CaptureState.Entry> entries = tables.values().stream().map(CapturedTable::entry).toList();
    ingestion.commit(
        Json.text(new CaptureState(CaptureState.FORMAT, database.toStore(at), streaming, entries)),
        () -> onStored.accept(at));
  }

  /** Returns once the lake has everything so far. */
  void store() {
    checkpoint();
    ingestion.await();
  }

  /** The first review of a run, which also takes the tables that the user wants read again. */
  void start() throws SQLException {
    List<D> chosen = database.tables();
    IngestOptions options = ingestion.options();
    checkChoice(options, chosen);
    for (D now : chosen) {
      CapturedTable<D> table =
          tables.computeIfAbsent(now.id(), id -> new CapturedTable<>(ingestion, now));
      if (options.resnapshot().stream().anyMatch(name -> isNamed(now, name))) {
        table.ask(now);
      } else if (options.schemaChanges() == SchemaPolicy.EVOLVE) {
        table
            .columnNotInLake()
            .ifPresent(
                column -> owe(table, now, "the lake lacks its column " + ValueText.quote(column)));
      }
    }
    compare(chosen);
    ingestion.checkReplaceable(
        tables.values().stream()
            .filter(table -> table.phase() == Phase.OWED)
            .map(table -> table.definition().lakeName())
            .toList());
    store();
  }

  void reviewIfDue() throws SQLException {
    if (System.nanoTime() - nextReview >= 0) {
      review();
    }
  }

  /** Looks for tables that have come, gone or changed. */
  void review() throws SQLException {
    long start = System.nanoTime();
    List<D> chosen = database.tables();
    long took = System.nanoTime() - start;
    if (compare(chosen)) {
      store();
    }
    nextReview = System.nanoTime() + Math.max(REVIEW_NANOS, took * REVIEW_SHARE);
  }

  /** Returns whether any table's phase has changed. */
  private boolean compare(List<D> chosen) {
    nextReview = System.nanoTime() + REVIEW_NANOS;
    checkTables(ingestion.options(), chosen);
    boolean changed = false;
    for (D now : chosen) {
      changed |= compare(now);
    }
    Set<String> ids = chosen.stream().map(Definition::id).collect(Collectors.toSet());
    for (CapturedTable<D> table : tables.values()) {
      if (table.phase() != Phase.LEFT && !ids.contains(table.definition().id())) {
        ingestion
            .progress()
            .note(
                "%s is gone, or no longer chosen. %s stays as it is."
                    .formatted(shown(table.definition()), table.definition().lakeName()));
        table.leave();
        changed = true;
      }
    }
    return changed;
  }

  private boolean compare(D now) {
    CapturedTable<D> table = tables.get(now.id());
    if (table == null) {
      tables.put(now.id(), new CapturedTable<>(ingestion, now));
      return true;
    } else if (table.phase() == Phase.OWED) {
      boolean renamed = !now.renamedSince(table.definition()).isEmpty();
      table.owe(now);
      return renamed;
    } else if (table.phase() != Phase.LEFT && now.equals(table.definition())) {
      return false;
    }
    Optional<String> reason =
        table.phase() == Phase.LEFT ? Optional.of("it is back") : table.reasonToCopy(now);
    reason.ifPresentOrElse(why -> owe(table, now, why), () -> table.evolve(now));
    return reason.isPresent();
  }

  /** The caller must {@link #store} before the copy begins. */
  void owe(CapturedTable<D> table, D now, String reason) {
    announceCopy(now, reason);
    table.owe(now);
  }

  /** Says why a table is to be copied again, or refuses if the policy forbids that. */
  void announceCopy(D now, String reason) {
    if (ingestion.options().schemaChanges() == SchemaPolicy.FAIL) {
      throw new SluiceException(
          ErrorCode.SNAPSHOT_NEEDED,
          "%s must be read again, because %s, and --schema-changes is fail. Run once with --resnapshot %s."
              .formatted(shown(now), reason, now.lakeName()));
    }
    ingestion.progress().note("%s will be read again, because %s.".formatted(shown(now), reason));
  }

  /** Refuses options that do not fit the tables at the start of a run. */
  static void checkChoice(IngestOptions options, List<? extends Definition<?>> chosen) {
    if (chosen.isEmpty() && !options.follow()) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          "No table of the database is chosen. Check --tables and --exclude-tables.");
    }
    for (TableIdentifier name : options.resnapshot()) {
      if (chosen.stream().noneMatch(table -> isNamed(table, name))) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "--resnapshot names %s, which is not among the chosen tables. Check the name and --tables."
                .formatted(name));
      }
    }
    checkTables(options, chosen);
  }

  private static boolean isNamed(Definition<?> table, TableIdentifier name) {
    return table.lakeName().equals(name) || table.id().equals(name.toString());
  }

  private static void checkTables(IngestOptions options, List<? extends Definition<?>> chosen) {
    if (options.table().isPresent() && chosen.size() > 1) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "--table takes one table, but both %s and %s are chosen. Leave it out, or narrow --tables."
              .formatted(shown(chosen.get(0)), shown(chosen.get(1))));
    }
    chosen.forEach(table -> checkKey(options, table));
  }

  private static void checkKey(IngestOptions options, Definition<?> table) {
    for (String column : namedKey(options, table)) {
      if (!table.identifiesBy(column)) {
        throw new SluiceException(
            ErrorCode.SOURCE_REFUSED,
            "--key names the column %s of %s, whose old value is not in the log, so deletes would be lost. Leave --key out, or have the database log whole rows."
                .formatted(ValueText.quote(column), shown(table)));
      }
    }
  }

  /** The columns that {@code --key} names, as the table spells them. The engine refuses others. */
  static List<String> namedKey(IngestOptions options, Definition<?> table) {
    ColumnNames names = ColumnNames.of(table.schema());
    return options.key(table.lakeName()).stream()
        .map(names::find)
        .filter(position -> position >= 0)
        .map(names.names()::get)
        .toList();
  }

  static String shown(Definition<?> table) {
    return ValueText.printable(table.id());
  }
}
