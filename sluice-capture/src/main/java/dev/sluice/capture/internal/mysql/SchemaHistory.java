package dev.sluice.capture.internal.mysql;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What must be remembered of the log in order to read on. It is stored with each bookmark, and may
 * be ahead of it: a table's events up to its entry are in the lake already, and are passed over.
 *
 * <p>Places are {@linkplain Place#ordinal ordinals}, and an event's is its end.
 */
final class SchemaHistory {
  private final Map<String, Entry> tables = new TreeMap<>();
  private final Map<String, Prepared> prepared = new TreeMap<>();

  /** Where the log gave the outcome of prepared transactions, which a replay must still know. */
  private final Map<String, Long> settled = new HashMap<>();

  /** By table, its last event in this run, whether or not anything took it. */
  private final Map<String, Long> lastEvents = new HashMap<>();

  /** The last event that may have concerned any table. */
  private long lastStatement;

  /**
   * One table.
   *
   * @param since where its copy began, or its columns last changed
   * @param lastRead where its latest chunk was read
   */
  record Entry(Layout layout, long since, long lastRead) {}

  /** An XA transaction whose rows were in the log, and whose outcome is still to come. */
  record Prepared(long place, Set<String> tables) {}

  record Stored(Map<String, Entry> tables, Map<String, Prepared> prepared) {}

  void restore(Stored stored) {
    tables.putAll(stored.tables());
    prepared.putAll(stored.prepared());
  }

  /** What to store with a bookmark at that place. */
  Stored storedAt(long place) {
    settled.forEach(
        (transaction, end) -> {
          if (end <= place) {
            prepared.remove(transaction);
          }
        });
    settled.keySet().retainAll(prepared.keySet());
    return new Stored(tables, prepared);
  }

  Set<String> tables() {
    return tables.keySet();
  }

  /**
   * Forgets the tables that are gone or no longer chosen. If one comes back, it is copied again.
   */
  void keepOnly(Set<String> ids) {
    tables.keySet().retainAll(ids);
    lastEvents.keySet().retainAll(ids);
  }

  /** The table's layout, unless the event is one to pass over. */
  @Nullable Layout layoutAt(String table, long place) {
    Entry entry = tables.get(table);
    return entry == null || place <= entry.since() ? null : entry.layout();
  }

  void sawRows(String table, long place) {
    lastEvents.put(table, place);
  }

  void sawStatement(long place) {
    lastStatement = Math.max(lastStatement, place);
  }

  /** Whether the log has given nothing of the table from beyond that moment. */
  boolean isBehind(String table, long moment) {
    return Math.max(lastStatement, lastEvents.getOrDefault(table, 0L)) <= moment;
  }

  /** Whether the log has given rows of the table in this run, which a reading must show. */
  boolean hasUnreadChanges(String table) {
    return lastEvents.containsKey(table);
  }

  void read(MySqlTable table, long moment, boolean first) {
    Entry old = tables.get(table.id());
    tables.put(
        table.id(),
        first || old == null
            ? new Entry(Layout.of(table), moment, moment)
            : new Entry(old.layout(), old.since(), moment));
    lastEvents.remove(table.id());
  }

  void alter(String table, Layout layout, long place) {
    tables.put(table, new Entry(layout, place, requireNonNull(tables.get(table)).lastRead()));
  }

  void prepare(String transaction, long place, Set<String> written) {
    settled.remove(transaction);
    prepared.put(transaction, new Prepared(place, Set.copyOf(written)));
  }

  /**
   * Ends an XA transaction, and gives the tables that the lake now has wrong. Its rows were applied
   * when it was prepared, though no reading showed them before it committed.
   */
  Set<String> settle(String transaction, long place, boolean committed) {
    Prepared known = prepared.get(transaction);
    settled.put(transaction, place);
    return tables.keySet().stream()
        .filter(
            table ->
                known == null
                    ? committed
                    : known.tables().contains(table)
                        && (!committed
                            || requireNonNull(tables.get(table)).lastRead() >= known.place()))
        .collect(Collectors.toSet());
  }
}
