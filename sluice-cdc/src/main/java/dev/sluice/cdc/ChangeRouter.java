package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cdc.LogEntry.Kind;
import dev.sluice.connector.Json;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Applies the log's changes to the tables that they belong to. */
final class ChangeRouter<D extends Definition<D>> {
  private static final int MOST_SPOILED_COPIES = 10;

  private final Ingestion ingestion;
  private final Database<D> database;
  private final CapturedTables<D> tables;
  private final Backfill<D> backfill;
  private final Map<String, Integer> spoiledCopies = new HashMap<>();
  private boolean readAhead;

  ChangeRouter(
      Ingestion ingestion, Database<D> database, CapturedTables<D> tables, Backfill<D> backfill) {
    this.ingestion = ingestion;
    this.database = database;
    this.tables = tables;
    this.backfill = backfill;
  }

  /** Whether a value was taken from ahead of the log since this was last asked. */
  boolean takeReadAhead() {
    boolean was = readAhead;
    readAhead = false;
    return was;
  }

  /** Whatever looks wrong may come of DDL, so the catalog is read again before it is believed. */
  void route(Change change) throws SQLException, InterruptedException {
    CapturedTable<D> table = tables.find(change.table());
    for (boolean reviewed = false; table != null && wants(table, change); reviewed = true) {
      try {
        if (change.kind() != Kind.TRUNCATE
            && !(table.match(change.columns()) && database.explains(table.definition(), change))) {
          if (reviewed) {
            tables.owe(
                table,
                table.definition(),
                "the log has changes from before some DDL that left no other trace");
            tables.store();
            break;
          }
        } else if (apply(table, change)) {
          return;
        } else {
          // The open reading may hold the lock that the look-up is waiting behind.
          backfill.finishReading();
          Thread.sleep(Capture.PAUSE.toMillis());
        }
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.BAD_ROW) {
          throw e;
        } else if (reviewed) {
          reject(table, change, e.rawMessage());
          return;
        }
      }
      tables.review();
    }
    ingestion.pass(change.position());
  }

  void copyAgain(LogEntry.Rewritten entry) throws SQLException {
    CapturedTable<D> table = tables.find(entry.table());
    if (table != null && table.takesEvents()) {
      tables.review();
    }
    if (table == null || !table.takesEvents()) {
      return;
    }
    countSpoiled(table, entry.reason());
    tables.owe(table, table.definition(), entry.reason());
    tables.store();
  }

  /** A run that follows has time for any number of these, and each brings the table up to date. */
  void copyOnceMore(LogEntry.Missed entry) {
    CapturedTable<D> table = tables.find(entry.table());
    if (table != null && table.takesEvents() && !table.hasMissed()) {
      if (!ingestion.options().follow()) {
        countSpoiled(table, entry.reason());
      }
      tables.announceCopy(table.definition(), entry.reason());
      table.noteMissed();
      tables.store();
    }
  }

  void rename(LogEntry.Renamed entry) {
    CapturedTable<D> table = tables.find(entry.table());
    if (table != null && table.noteRenamed(entry.columns())) {
      table.owe(table.definition());
    }
  }

  private void countSpoiled(CapturedTable<D> table, String reason) {
    String id = table.definition().id();
    int inARow = table.moment() == null ? 0 : spoiledCopies.getOrDefault(id, 0) + 1;
    spoiledCopies.put(id, inARow);
    if (inARow >= MOST_SPOILED_COPIES) {
      throw new SluiceException(
          ErrorCode.SOURCE_REFUSED,
          "%s was out of date before its copy had ended %d times in a row, last because %s. Put a stop to that, or leave the table out with --exclude-tables."
              .formatted(CapturedTables.shown(table.definition()), inARow, reason));
    }
  }

  private boolean wants(CapturedTable<D> table, Change change) {
    String moment = table.moment();
    return table.takesEvents() && (moment == null || !database.shows(moment, change));
  }

  /** Returns false if the change must be tried again. */
  private boolean apply(CapturedTable<D> table, Change change)
      throws SQLException, InterruptedException {
    if (change.kind() != Kind.INSERT && backfill.isReading(table)) {
      backfill.finishReading();
    }
    Position position = change.position();
    switch (change.kind()) {
      case INSERT -> table.feed().insert(position, table.arrange(change.after()));
      case DELETE -> table.feed().delete(position, table.arrange(change.before()));
      case TRUNCATE -> ingestion.truncate(position, table.definition().lakeName());
      case UPDATE -> {
        return update(table, change);
      }
    }
    return true;
  }

  private boolean update(CapturedTable<D> table, Change change) throws SQLException {
    List<@Nullable Object> before = table.arrange(change.before());
    List<@Nullable Object> after = table.arrange(change.after());
    for (int i = 0; i < before.size(); i++) {
      if (before.get(i) != null && Change.UNCHANGED.equals(after.get(i))) {
        after.set(i, before.get(i));
      }
    }
    List<String> key = after.contains(Change.UNCHANGED) ? keyToLookUp(table) : List.of();
    if (!key.isEmpty()) {
      Database.Found found = database.find(table.definition(), key, change, after);
      if (found == null) {
        return false;
      }
      readAhead |= found.superseded() && table.moment() != null;
      if (found.row().isEmpty()) {
        table.feed().delete(change.position(), before.isEmpty() ? after : before);
        return true;
      }
      for (int i = 0; i < after.size(); i++) {
        if (Change.UNCHANGED.equals(after.get(i))) {
          after.set(i, found.row().get(i));
        }
      }
    }
    table.feed().update(change.position(), before, after);
    return true;
  }

  /**
   * Empty if the lake can be trusted for a row's unchanged values. It cannot after a dead letter,
   * nor until the log has passed a copy in chunks: it may lack the row, or have another version.
   */
  private List<String> keyToLookUp(CapturedTable<D> table) {
    List<String> own = table.definition().key();
    if (own.isEmpty() && table.hasRejected()) {
      return CapturedTables.namedKey(ingestion.options(), table.definition());
    }
    return table.hasRejected() || table.moment() != null ? own : List.of();
  }

  private void reject(CapturedTable<D> table, Change change, String cause) {
    Position position = change.position();
    Map<String, Object> event = new LinkedHashMap<>();
    event.put("op", change.kind().name().toLowerCase(Locale.ROOT));
    Map<String, @Nullable String> before = RowFeed.describe(change.columns(), change.before());
    Map<String, @Nullable String> after = RowFeed.describe(change.columns(), change.after());
    event.put("before", before);
    event.put("after", after);
    String place =
        "%s, change %d:%d of the log"
            .formatted(
                table.place(after.isEmpty() ? before : after), position.major(), position.minor());
    ingestion.reject(position, place, cause, Json.write(event));
    if (changesKey(table, change)) {
      leaveOldKey(table, change);
    }
    if (!table.hasRejected()) {
      // Once the table has a later change, a replay would skip this one without rejecting it.
      table.noteRejection();
      tables.store();
    }
  }

  private boolean changesKey(CapturedTable<D> table, Change change) {
    if (change.kind() != Kind.UPDATE || change.before().isEmpty()) {
      return false;
    }
    return table.key().stream()
        .mapToInt(change.columns()::indexOf)
        .filter(i -> i >= 0 && !Change.UNCHANGED.equals(change.after().get(i)))
        .anyMatch(i -> !Objects.deepEquals(change.before().get(i), change.after().get(i)));
  }

  /** No later change will name the key that a rejected update moved its row from. */
  private void leaveOldKey(CapturedTable<D> table, Change change) {
    try {
      table.feed().delete(change.position(), table.arrange(change.before()));
    } catch (SluiceException e) {
      // The lake has no row with a key that it cannot store.
      if (e.code() != ErrorCode.BAD_ROW) {
        throw e;
      }
    }
  }
}
