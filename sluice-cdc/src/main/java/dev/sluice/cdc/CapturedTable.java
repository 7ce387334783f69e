package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.CaptureState.Phase;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.TableCopy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * One table, and how far the lake has come with it.
 *
 * <p>The catalog is read as it is now, while the log lags. So a change may have older columns than
 * the definition: those added since are NULL in it, and those dropped since are left out.
 *
 * <p>A first copy fills the lake's table as it goes. Any other is a {@link TableCopy}, which a kill
 * loses, so until that is finished the checkpoint says that the table is owed one.
 */
final class CapturedTable<D extends Definition<D>> {
  private final Ingestion ingestion;
  private final Set<String> dropped = new TreeSet<>();
  private D definition;
  private List<String> columns;
  private Phase phase = Phase.OWED;
  private List<String> cursor = List.of();
  private @Nullable String moment;
  private boolean asked;
  private boolean rejected;
  private @Nullable RowFeed feed;
  private @Nullable List<String> matched;
  private int[] places = {};
  private Renames renames = Renames.NONE;
  private @Nullable TableCopy staged;

  /** Whether all of the staged copy's rows have been read. */
  private boolean read;

  /** Whether the log has left out changes since the last copy began. */
  private boolean missed;

  /** Whether readers may have the lake's table already. Null until asked. */
  private @Nullable Boolean shown;

  private long copiesBegun;

  CapturedTable(Ingestion ingestion, D definition) {
    this.ingestion = ingestion;
    this.definition = definition;
    this.columns = names(definition);
  }

  CapturedTable(Ingestion ingestion, D definition, CaptureState.Entry saved) {
    this(ingestion, definition);
    renames = saved.renamed() == null ? Renames.NONE : new Renames(saved.renamed());
    // With no cursor there is no telling which rows the lake took before the run ended.
    if (saved.phase() != Phase.COPYING || !saved.cursor().isEmpty()) {
      phase = saved.phase();
      cursor = saved.cursor();
      moment = saved.moment();
      asked = saved.asked();
      rejected = saved.rejected();
      dropped.addAll(saved.dropped());
      shown = phase == Phase.OWED ? null : true;
    }
  }

  private static List<String> names(Definition<?> definition) {
    return definition.schema().columns().stream().map(Types.NestedField::name).toList();
  }

  CaptureState.Entry entry() {
    return staged != null || missed
        ? new CaptureState.Entry(
            definition, Phase.OWED, List.of(), List.of(), null, asked, false, renames.latest())
        : new CaptureState.Entry(
            definition,
            phase,
            List.copyOf(dropped),
            cursor,
            moment,
            asked,
            rejected,
            renames.latest());
  }

  D definition() {
    return definition;
  }

  List<String> columns() {
    return columns;
  }

  Phase phase() {
    return phase;
  }

  boolean takesEvents() {
    return phase == Phase.COPYING || phase == Phase.LIVE;
  }

  /** Whether it is being copied, or waits for that. */
  boolean isUnfinished() {
    return phase == Phase.OWED || phase == Phase.COPYING || missed;
  }

  /** Whether its copy must be staged, and so can end only once the log is being read. */
  boolean needsLog() {
    if (phase == Phase.COPYING) {
      return staged != null;
    } else if (shown == null) {
      shown = ingestion.hasRows(definition.lakeName());
    }
    return shown;
  }

  boolean isStaged() {
    return staged != null;
  }

  /** Whether only the log must catch up before the staged copy is finished. */
  boolean isRead() {
    return read;
  }

  long copiesBegun() {
    return copiesBegun;
  }

  boolean hasMissed() {
    return missed;
  }

  /** It goes on as it is, and is copied once more after any copy that is under way. */
  void noteMissed() {
    missed = true;
  }

  /** Returns whether a copy has to start over for these, since it began with the old names. */
  boolean noteRenamed(Map<String, String> step) {
    if (phase == Phase.OWED || staged != null || missed) {
      renames = renames.then(step);
    }
    return staged != null && !dueRenames().isEmpty();
  }

  private Map<String, String> dueRenames() {
    return renames.latest().isEmpty()
        ? Map.of()
        : renames.due(
            ColumnNames.of(ingestion.knownColumns(definition.lakeName())).names(), columns);
  }

  List<String> cursor() {
    return cursor;
  }

  @Nullable String moment() {
    return moment;
  }

  /** Whether the lake may lack a row, or have an older one, because of a dead letter. */
  boolean hasRejected() {
    return rejected;
  }

  void noteRejection() {
    rejected = true;
  }

  /** The columns that tell a row from the others in the lake. May be empty. */
  List<String> key() {
    List<String> named = CapturedTables.namedKey(ingestion.options(), definition);
    return named.isEmpty() ? definition.key() : named;
  }

  /** Names the table and the key of a row, for a person who looks for it. */
  String place(Map<String, @Nullable String> row) {
    return key().stream()
        .map(
            column ->
                ", %s %s"
                    .formatted(
                        ValueText.printable(column),
                        ValueText.quote(String.valueOf(row.get(column)))))
        .collect(Collectors.joining("", CapturedTables.shown(definition), ""));
  }

  RowFeed feed() {
    if (feed == null) {
      feed = new RowFeed(ingestion, definition, columns);
    }
    return feed;
  }

  /** Why the lake's rows cannot be kept under this newer definition. */
  Optional<String> reasonToCopy(D now) {
    if (!now.lakeName().equals(definition.lakeName())) {
      return Optional.of("it goes to another table");
    }
    return now.silentChangeSince(definition)
        .or(
            () ->
                names(now).stream()
                    .filter(dropped::contains)
                    .findFirst()
                    .map(
                        name ->
                            "the column %s was dropped and added again"
                                .formatted(ValueText.quote(name))));
  }

  /** One that an earlier run's policy ignored. Merely adding it would leave the older rows NULL. */
  Optional<String> columnNotInLake() {
    Schema held =
        new Schema(takesEvents() ? ingestion.knownColumns(definition.lakeName()) : List.of());
    ColumnNames names = ColumnNames.of(held);
    return columns.stream()
        .filter(name -> !held.columns().isEmpty() && names.find(name) < 0)
        .findFirst();
  }

  /** Takes a definition that differs by nothing that changes rows. */
  void evolve(D now) {
    if (!now.schema().sameSchema(definition.schema())) {
      feed = new RowFeed(ingestion, now, columns);
    }
    dropped.addAll(columns);
    define(now);
    columns.forEach(dropped::remove);
  }

  void owe(D now) {
    define(now);
    reset(Phase.OWED);
  }

  /** For {@code --resnapshot}. The same command, run again after a kill, goes on with its copy. */
  void ask(D now) {
    if (!asked || phase != Phase.COPYING || !now.equals(definition) || !fitsLake()) {
      owe(now);
      asked = true;
    }
  }

  private boolean fitsLake() {
    try {
      feed();
      return true;
    } catch (SluiceException e) {
      if (e.code().kind() != ErrorCode.Kind.REFUSED) {
        throw e;
      }
      return false;
    }
  }

  void leave() {
    reset(Phase.LEFT);
  }

  private void define(D now) {
    renames = renames.then(now.renamedSince(definition));
    if (!now.lakeName().equals(definition.lakeName())) {
      shown = null;
    }
    definition = now;
    columns = names(now);
    matched = null;
  }

  private void reset(Phase next) {
    if (staged != null) {
      staged.close();
      staged = null;
    }
    read = false;
    missed = false;
    phase = next;
    cursor = List.of();
    moment = null;
    feed = null;
    rejected = false;
    dropped.clear();
  }

  /**
   * Starts from the first row.
   *
   * @param streaming whether the first copy of the tables is over. From then on even an empty table
   *     may be a whole one
   */
  void beginCopy(String at, boolean streaming) {
    boolean stages = streaming || needsLog();
    reset(Phase.OWED);
    staged = stages ? ingestion.copyAgain(definition.lakeName(), dueRenames()).orElse(null) : null;
    if (staged == null) {
      ingestion.truncate(null, definition.lakeName());
    }
    shown = true;
    copiesBegun++;
    feed = new RowFeed(ingestion, definition, columns);
    phase = Phase.COPYING;
    moment = at;
  }

  void copiedUpTo(List<String> last) {
    cursor = last;
  }

  /** The last row has been read. */
  void endReading() {
    if (staged == null) {
      endCopy();
    } else {
      read = true;
    }
  }

  /** With a staged copy, the log must have given every change that its rows may show. */
  void endCopy() {
    if (staged != null) {
      staged.finish();
      staged = null;
    }
    read = false;
    renames = missed ? renames : Renames.NONE;
    phase = Phase.LIVE;
    cursor = List.of();
    asked = false;
  }

  /** The log has passed every change that the copy may have shown. */
  void settle() {
    if (phase == Phase.LIVE) {
      moment = null;
    }
  }

  /**
   * Whether added and dropped columns explain a change's. If so, {@link #arrange} takes its rows.
   */
  @SuppressWarnings("ReferenceEquality") // The log keeps one list for as long as the columns stay.
  boolean match(List<String> logged) {
    if (logged == matched) {
      return true;
    }
    List<String> kept = logged.stream().filter(name -> !dropped.contains(name)).toList();
    if (!kept.equals(columns.stream().filter(Set.copyOf(kept)::contains).toList())) {
      return false;
    }
    places = columns.stream().mapToInt(logged::indexOf).toArray();
    matched = logged;
    return true;
  }

  List<@Nullable Object> arrange(List<@Nullable Object> logged) {
    List<@Nullable Object> row = new ArrayList<>(places.length);
    for (int i = 0; i < places.length && !logged.isEmpty(); i++) {
      row.add(places[i] < 0 ? null : logged.get(places[i]));
    }
    return row;
  }
}
