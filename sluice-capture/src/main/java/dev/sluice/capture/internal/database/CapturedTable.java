package dev.sluice.capture.internal.database;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.capture.internal.database.CaptureState.Phase;
import dev.sluice.ingest.Ingestion;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.text.ValueText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * One table, and how far the lake has come with it.
 *
 * <p>The catalog is read as it is now, while the log lags. So a change may have older columns than
 * the definition: those added since are NULL in it, and those dropped since are left out.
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

  CapturedTable(Ingestion ingestion, D definition) {
    this.ingestion = ingestion;
    this.definition = definition;
    this.columns = names(definition);
  }

  CapturedTable(Ingestion ingestion, D definition, CaptureState.Entry saved) {
    this(ingestion, definition);
    // With no cursor there is no telling which rows the lake took before the run ended.
    if (saved.phase() != Phase.COPYING || !saved.cursor().isEmpty()) {
      phase = saved.phase();
      cursor = saved.cursor();
      moment = saved.moment();
      asked = saved.asked();
      rejected = saved.rejected();
      dropped.addAll(saved.dropped());
    }
  }

  private static List<String> names(Definition<?> definition) {
    return definition.schema().columns().stream().map(Types.NestedField::name).toList();
  }

  CaptureState.Entry entry() {
    return new CaptureState.Entry(
        definition, phase, List.copyOf(dropped), cursor, moment, asked, rejected);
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
    definition = now;
    columns = names(now);
    matched = null;
  }

  private void reset(Phase next) {
    phase = next;
    cursor = List.of();
    moment = null;
    feed = null;
    rejected = false;
    dropped.clear();
  }

  /** Empties the lake's table. The lake must already record that it is owed a copy. */
  void beginCopy(String at) {
    ingestion.truncate(null, definition.lakeName());
    feed = new RowFeed(ingestion, definition, columns);
    phase = Phase.COPYING;
    moment = at;
  }

  void copiedUpTo(List<String> last) {
    cursor = last;
  }

  void endCopy() {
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
