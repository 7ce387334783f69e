package dev.sluice.cdc;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** One batch's check of the rows that {@link Cascades} suspects. */
final class CascadeCheck<D extends Definition<D>> {
  private static final int KEYS_A_QUERY = 1000;

  private final Context<D> context;
  private final CapturedTables<D> tables;
  private final Cascades<D> cascades;
  private final Buffer value = new Buffer(0);

  /** The keys of the rows to check. */
  private final Map<CapturedTable<D>, Set<ByteBuffer>> rows = new LinkedHashMap<>();

  /** How many suspects each table had when it was last read. */
  private final Map<CapturedTable<D>, Integer> scanned = new HashMap<>();

  private int room = Recheck.MOST_ROWS;
  private boolean derived;

  CascadeCheck(Context<D> context, CapturedTables<D> tables, Cascades<D> cascades) {
    this.context = context;
    this.tables = tables;
    this.cascades = cascades;
  }

  /**
   * No row changes before the checkpoint has the suspects of every level, since a table that has
   * lost a row no longer shows that row's children.
   */
  void run() throws SQLException {
    tables.store();
    for (CapturedTable<D> table = next(); table != null; table = next()) {
      scanned.put(table, table.suspects.size());
      if (!scan(table)) {
        giveUp(table);
      }
    }
    if (derived) {
      tables.store();
    }
    for (CapturedTable<D> table : List.copyOf(rows.keySet())) {
      try {
        if (table.takesEvents() && !recheck(table)) {
          return;
        }
      } catch (SluiceException e) {
        tables.setAside(table, e);
      }
    }
    long end = context.endOfLog();
    scanned.keySet().forEach(table -> table.suspects.checked(tables.reached(), end));
  }

  /** Parents come before their children, so only a table in a cycle is read more than once. */
  private @Nullable CapturedTable<D> next() {
    return tables.all().stream()
        .filter(table -> table.takesEvents() && !table.isStaged())
        .filter(table -> table.suspects.size() > scanned.getOrDefault(table, 0))
        .max(Comparator.comparing(table -> tables.below(table).size()))
        .orElse(null);
  }

  private void giveUp(CapturedTable<D> table) {
    rows.remove(table);
    scanned.remove(table);
    String parent =
        table.definition().cascadingKeys().stream().map(ForeignKey::parent).findFirst().orElse("");
    cascades.giveUp(table, parent);
  }

  /** Finds the suspects' rows in the lake. Returns false if it cannot, or they are too many. */
  private boolean scan(CapturedTable<D> table) {
    Schema schema = table.definition().schema();
    List<ForeignKey> keys =
        table.definition().cascadingKeys().stream()
            .filter(key -> !table.suspects.of(key.columns()).isEmpty())
            .toList();
    List<Cascades.Link<D>> below = cascades.linksTo(table.definition().id());
    List<String> columns =
        Stream.concat(
                keys.stream().map(ForeignKey::columns),
                below.stream().map(link -> link.key.referenced()))
            .flatMap(List::stream)
            .toList();
    Recheck<D> recheck = new Recheck<>(context, table);
    if (!recheck.isKeyed()) {
      return false;
    }
    // A recheck changes no key, so only the log can raise the greatest of them.
    List<Cascades.Link<D>> raised = table.isSettled() ? below : List.of();
    raised.forEach(link -> link.parentCopies = table.copiesBegun());
    Set<ByteBuffer> found = rows.computeIfAbsent(table, unused -> new LinkedHashSet<>());
    AtomicBoolean possible = new AtomicBoolean(true);
    boolean typed =
        recheck.scan(
            columns,
            Expressions.alwaysTrue(),
            row -> {
              for (Cascades.Link<D> link : raised) {
                row.select(table.definition().key(), value);
                Cascades.raise(link, value);
              }
              for (ForeignKey key : keys) {
                if (possible.get()
                    && row.select(key.columns(), value)
                    && isSuspect(table, key, schema)) {
                  room -= found.add(recheck.keyOf(row)) ? 1 : 0;
                  possible.set(room >= 0 && suspectBelow(row, key, below));
                }
              }
            });
    if (!possible.get()) {
      room += found.size();
    }
    return typed && possible.get();
  }

  /** A value that only the server can compare may equal any. */
  private boolean isSuspect(CapturedTable<D> table, ForeignKey key, Schema schema) {
    return !Suspects.fold(key, schema, value)
        || table
            .suspects
            .of(key.columns())
            .contains(ByteBuffer.wrap(value.array(), 0, value.size()));
  }

  /** What a foreign key has done to the row may have gone on to the row's own children. */
  private boolean suspectBelow(Recheck.Values row, ForeignKey cause, List<Cascades.Link<D>> below) {
    for (Cascades.Link<D> link : below) {
      boolean passedOn =
          (cause.deletes() && link.key.onDelete())
              || (link.key.onUpdate()
                  && !Collections.disjoint(cause.columns(), link.key.referenced()));
      if (passedOn && link.child.takesEvents() && row.select(link.key.referenced(), value)) {
        derived = true;
        if (!cascades.suspect(link, value, Suspects.UNTIL_READ)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns false if the database cannot give the rows just now. */
  private boolean recheck(CapturedTable<D> table) throws SQLException {
    Recheck<D> recheck = new Recheck<>(context, table);
    List<ByteBuffer> keys = List.copyOf(rows.getOrDefault(table, Set.of()));
    for (int from = 0; from < keys.size(); from += KEYS_A_QUERY) {
      List<ByteBuffer> some = keys.subList(from, Math.min(keys.size(), from + KEYS_A_QUERY));
      Reading reading =
          context
              .database()
              .read(
                  table.definition(),
                  some.stream().map(key -> Buffer.of(ByteBuffers.toByteArray(key))).toList());
      if (reading == null) {
        return false;
      } else if (!recheck.write(reading, row -> {})) {
        giveUp(table);
        return true;
      }
      some.forEach(recheck::deleteUnlessWritten);
    }
    return true;
  }
}
