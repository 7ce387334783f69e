package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.sluice.cdc.LogEntry;
import dev.sluice.cdc.LogEntry.Kind;
import dev.sluice.cells.ValueText;
import dev.sluice.ingest.Position;
import dev.sluice.internal.mysql.Tokens;
import java.io.IOException;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns what one event did to tables into entries, and keeps the schema history in step. */
final class TableChanges {
  static final String LANE = "binlog";

  private final Catalog catalog;
  private final SchemaHistory history;
  private final Texts texts;
  private final Deque<LogEntry> entries = new ArrayDeque<>();
  private final Map<String, Decoder> decoders = new HashMap<>();
  private long place;
  private long minor;

  /** A column that the table has lost since has no reader. */
  private record Decoder(
      MySqlTable table,
      Layout layout,
      List<String> names,
      List<@Nullable ColumnReader> readers,
      BitSet identifying) {}

  TableChanges(Catalog catalog, SchemaHistory history, Texts texts) {
    this.catalog = catalog;
    this.history = history;
    this.texts = texts;
  }

  /** Starts an event. Those of a compressed transaction share their place, and are numbered. */
  void moveTo(long ordinal, int number) {
    place = ordinal;
    minor = (long) number << Integer.SIZE;
  }

  @Nullable LogEntry poll() {
    LogEntry entry = entries.poll();
    // A copy may have begun since the entry was made.
    while ((entry instanceof LogEntry.Rewritten rewritten && isCopied(rewritten.table(), entry))
        || (entry instanceof LogEntry.Missed missed && isCopied(missed.table(), entry))) {
      entry = entries.poll();
    }
    return entry;
  }

  private boolean isCopied(String table, LogEntry entry) {
    return history.layoutAt(table, entry.position().major()) == null;
  }

  void add(LogEntry entry) {
    entries.add(entry);
  }

  private Position position() {
    return new Position(LANE, place, minor);
  }

  void rewrite(String id, String reason) {
    if (history.layoutAt(id, place) != null) {
      entries.add(new LogEntry.Rewritten(position(), id, reason));
    }
  }

  void rewrite(TableName name, String reason) {
    rewrite(catalog.id(name), reason);
  }

  void rewriteAll(String reason) {
    rewriteAllWith(id -> true, reason);
  }

  void rewriteAllWith(Predicate<String> ids, String reason) {
    history.tables().stream().filter(ids).forEach(id -> rewrite(id, reason));
  }

  void truncate(TableName name) {
    MySqlTable table = catalog.find(name);
    if (table != null && history.layoutAt(table.id(), place) != null) {
      entries.add(
          new LogEntry.Change(
              position(), 0, table.id(), Kind.TRUNCATE, List.of(), List.of(), List.of()));
    }
  }

  void alter(TableName name, List<Tokens> clauses) {
    String id = catalog.id(name);
    Map<String, String> renamed = Layout.renames(clauses);
    Layout layout = history.layoutAt(id, place);
    Layout next = layout == null ? null : layout.altered(clauses).orElse(null);
    if (next == null) {
      rewrite(id, "ALTER TABLE may have changed its rows");
    } else {
      history.alter(id, next, place);
      entries.add(new LogEntry.Redefined(position()));
    }
    if (!renamed.isEmpty()) {
      entries.add(new LogEntry.Renamed(position(), id, renamed));
    }
  }

  void dropIndex(TableName name, String index) {
    Layout layout = history.layoutAt(catalog.id(name), place);
    if (layout != null && !layout.keepsKeyWithout(index)) {
      rewrite(name, "the index of its key may have been dropped");
    }
  }

  /** Adds the ids of the chosen tables that the event may have changed. */
  void rows(BinlogEvent map, BinlogEvent event, Set<String> written)
      throws IOException, SQLException {
    TableName name = RowImages.tableOf(map);
    MySqlTable table = catalog.find(name);
    if (table == null) {
      // It may be a new table, which the next look at the catalog will find.
      history.sawStatement(place);
    } else {
      history.sawRows(table.id(), place);
      written.add(table.id());
      Layout layout = history.layoutAt(table.id(), place);
      if (layout != null) {
        changes(decoder(table, layout), map, event);
      }
    }
    if (!EventType.isWrite(event.type())) {
      cascade(catalog.id(name), map, event, written);
    }
  }

  private void changes(Decoder decoder, BinlogEvent map, BinlogEvent event)
      throws IOException, SQLException {
    String id = decoder.table().id();
    RowImages rows = EventType.isRowMutation(event.type()) ? RowImages.read(map, event) : null;
    int columns = decoder.names().size();
    if (rows == null || !rows.whole()) {
      rewrite(id, "a session logged only parts of its rows, against binlog_row_image=FULL");
      return;
    } else if (rows.columns() < columns
        || (rows.columns() > columns && !decoder.table().hiddenColumns())) {
      rewrite(id, "its columns were changed by a statement that is not in the log");
      return;
    }
    Kind kind =
        rows.before().isEmpty() ? Kind.INSERT : rows.after().isEmpty() ? Kind.DELETE : Kind.UPDATE;
    try {
      for (int i = 0; i < rows.size(); i++) {
        entries.add(
            new LogEntry.Change(
                new Position(LANE, place, minor + i),
                0,
                id,
                kind,
                decoder.names(),
                kind == Kind.INSERT ? List.of() : values(decoder, rows.before().get(i), true),
                kind == Kind.DELETE ? List.of() : values(decoder, rows.after().get(i), false)));
      }
    } catch (ClassCastException | IndexOutOfBoundsException | ArithmeticException e) {
      rewrite(id, "its types were changed by a statement that is not in the log");
    }
  }

  /** Of an old row only the key counts, so that a value that was refused can still be mended. */
  private static List<@Nullable Object> values(Decoder decoder, Serializable[] row, boolean old)
      throws SQLException {
    List<@Nullable Object> values = new ArrayList<>(decoder.names().size());
    for (int i = 0; i < decoder.names().size(); i++) {
      ColumnReader reader = decoder.readers().get(i);
      boolean wanted = row[i] != null && (!old || decoder.identifying().get(i));
      values.add(
          reader != null && wanted
              ? reader.fromLog(decoder.layout().slots().get(i).type(), row[i])
              : null);
    }
    return values;
  }

  @SuppressWarnings("ReferenceEquality") // Comparing them in depth would cost more than the rows.
  private Decoder decoder(MySqlTable table, Layout layout) {
    Decoder decoder = decoders.get(table.id());
    if (decoder == null || decoder.table() != table || decoder.layout() != layout) {
      List<@Nullable ColumnReader> readers = new ArrayList<>();
      BitSet identifying = new BitSet();
      for (String name : layout.names()) {
        identifying.set(readers.size(), catalog.identifies(table, name));
        readers.add(
            table.column(name).map(column -> new ColumnReader(table, column, texts)).orElse(null));
      }
      decoder = new Decoder(table, layout, layout.names(), readers, identifying);
      decoders.keySet().retainAll(history.tables());
      decoders.put(table.id(), decoder);
    }
    return decoder;
  }

  private void cascade(String parent, BinlogEvent map, BinlogEvent event, Set<String> written)
      throws IOException {
    for (MySqlTable child : catalog.childrenOf(parent)) {
      for (Cascade cascade : child.cascades()) {
        if (cascade.parent().equals(parent) && triggers(cascade, map, event)) {
          history.sawRows(child.id(), place);
          written.add(child.id());
          entries.add(
              new LogEntry.Missed(
                  position(),
                  child.id(),
                  "a foreign key may have passed on a change to "
                      + ValueText.printable(parent)
                      + ", which the log leaves out"));
          break;
        }
      }
    }
  }

  private boolean triggers(Cascade cascade, BinlogEvent map, BinlogEvent event) throws IOException {
    if (!EventType.isRowMutation(event.type())) {
      return true;
    } else if (EventType.isDelete(event.type()) || cascade.columns().isEmpty()) {
      return EventType.isDelete(event.type()) && cascade.columns().isEmpty();
    }
    Layout layout = history.layoutAt(cascade.parent(), place);
    List<String> names = layout != null ? layout.names() : catalog.columnNames(cascade.parent());
    RowImages rows = RowImages.read(map, event);
    return !rows.whole()
        || rows.columns() != names.size()
        || cascade.columns().stream()
            .mapToInt(names::indexOf)
            .anyMatch(column -> column < 0 || rows.changes(column));
  }
}
