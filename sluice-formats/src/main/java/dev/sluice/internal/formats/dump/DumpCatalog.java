package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.mysql.Collation;
import dev.sluice.internal.mysql.CreateTable;
import dev.sluice.internal.mysql.SqlKey;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.Tokens;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the scripts of a dump define, as their statements are applied in order. */
final class DumpCatalog {
  private final Map<SqlName, Entry> tables = new LinkedHashMap<>();
  private final Map<String, Collation> databases = new HashMap<>();
  private final StandardStatements standard = new StandardStatements(this);

  /** What is known of one table. */
  static final class Entry {
    final SqlName name;
    final List<DumpTable.Piece> pieces = new ArrayList<>();
    @Nullable SqlTable definition;
    Session definedIn = Session.start(SqlDialect.UNSTATED);

    /** Stands for its rows if it has none, so that the table is made all the same. */
    DumpTable.@Nullable Piece defining;

    /** Whether it is a view, or a table in which the server keeps its own accounts. */
    boolean isPassedOver;

    /** The table that it is a partition of. */
    @Nullable Entry parent;

    Entry(SqlName name) {
      this.name = name;
    }

    /** The table that its rows are loaded into. */
    Entry whole() {
      Entry whole = this;
      while (whole.parent != null) {
        whole = whole.parent;
      }
      return whole;
    }
  }

  Collection<Entry> entries() {
    return tables.values();
  }

  /** A name without a database is taken for the one table that has it, and the other way round. */
  Entry entry(SqlName name) {
    Entry known = known(name);
    return known != null ? known : tables.computeIfAbsent(name, Entry::new);
  }

  /** As {@link #entry}, but null for a table that nothing has named yet. */
  @Nullable Entry known(SqlName name) {
    Entry exact = tables.get(name);
    if (exact != null) {
      return exact;
    }
    List<Entry> alike =
        (name.database().isEmpty()
                ? tables.values().stream()
                : Stream.ofNullable(tables.get(new SqlName("", name.table()))))
            .filter(entry -> entry.name.table().equals(name.table()))
            .toList();
    return alike.size() == 1 ? alike.get(0) : null;
  }

  Collation collationOf(String database) {
    return databases.getOrDefault(ColumnNames.fold(database), Collation.UNSTATED);
  }

  /**
   * Applies a statement, and returns the table that it defines, if it does. The predicate tells
   * which tables have had rows in the same file.
   */
  Optional<Entry> apply(
      String verb, Tokens rest, Session session, String place, Predicate<Entry> hasRows) {
    try {
      if (session.dialect().isStandard() && verb.matches("CREATE|ALTER")) {
        return verb.equals("CREATE")
            ? standard.create(rest, session, place, hasRows)
            : standard.alter(rest, session, place, hasRows);
      }
      switch (verb) {
        case "CREATE" -> {
          return create(rest, session, place, hasRows);
        }
        case "ALTER" -> alter(rest, session);
        default -> {
          if (!verb.equals("DROP") || rest.sees("TABLE")) {
            rest.take("TABLE IF EXISTS", "TABLE", "FROM");
            rest.take("ONLY");
            for (Tokens part : rest.parts()) {
              checkNoRows(known(SqlName.read(part, session)), verb, place, hasRows);
            }
          }
        }
      }
      return Optional.empty();
    } catch (CreateTable.Unreadable e) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s: this %s TABLE %s. Load a dump of the table as it is afterwards, or mend the statement."
              .formatted(place, verb, e.getMessage()),
          e);
    }
  }

  static void checkNoRows(
      @Nullable Entry entry, String verb, String place, Predicate<Entry> hasRows) {
    if (entry != null && !entry.isPassedOver && hasRows.test(entry.whole())) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s: %s comes after rows of %s, and only a server can run that. Load a dump of the table as it is afterwards."
              .formatted(place, verb, entry.name));
    }
  }

  private Optional<Entry> create(
      Tokens rest, Session session, String place, Predicate<Entry> hasRows) {
    rest.take("OR REPLACE");
    if (rest.take("TABLE")) {
      rest.take("IF NOT EXISTS");
      Entry entry = entry(SqlName.read(rest, session));
      checkNoRows(entry, "CREATE TABLE", place, hasRows);
      return define(entry, CreateTable.read(rest), session, place);
    } else if (rest.take("DATABASE", "SCHEMA")) {
      rest.take("IF NOT EXISTS");
      databases.put(ColumnNames.fold(rest.next()), Collation.read(rest));
    } else if (rest.take("UNIQUE INDEX") && rest.skipPast("ON")) {
      Entry entry = entry(SqlName.read(rest, session));
      entry.definition =
          entry.definition == null ? null : entry.definition.with(SqlKey.read(rest, false));
    } else if (isView(rest)) {
      rest.take("IF NOT EXISTS");
      entry(SqlName.read(rest, session)).isPassedOver = true;
    }
    return Optional.empty();
  }

  static Optional<Entry> define(Entry entry, SqlTable definition, Session session, String place) {
    if (entry.definition != null
        && !(entry.definition.columns().equals(definition.columns())
            && entry.definition.keys().containsAll(definition.keys()))) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s: %s is defined here otherwise than in an earlier file. Load the two apart."
              .formatted(place, entry.name));
    }
    entry.definition = definition;
    entry.definedIn = session;
    return Optional.of(entry);
  }

  /** Moves past the word that says what is made. */
  private static boolean isView(Tokens rest) {
    while (!rest.atEnd()
        && !rest.sees(
            "VIEW",
            "TRIGGER",
            "PROCEDURE",
            "FUNCTION",
            "EVENT",
            "INDEX",
            "SEQUENCE",
            "TABLE",
            "USER",
            "ROLE")) {
      rest.next();
    }
    return rest.take("VIEW");
  }

  private void alter(Tokens rest, Session session) {
    if (rest.take("TABLE", "IGNORE TABLE")) {
      Entry entry = entry(SqlName.read(rest, session));
      if (entry.definition != null) {
        entry.definition = CreateTable.alter(entry.definition, rest);
      } else if (!rest.has("DISABLE KEYS", "ENABLE KEYS")) {
        throw new CreateTable.Unreadable("comes before any CREATE TABLE for it");
      }
    }
  }
}
