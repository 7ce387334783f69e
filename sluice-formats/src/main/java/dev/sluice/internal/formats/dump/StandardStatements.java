package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.formats.definition.SqliteTypes;
import dev.sluice.internal.formats.definition.StandardTable;
import dev.sluice.internal.mysql.CreateTable;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.postgres.PostgresTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.types.Type;

/** Applies the CREATE and ALTER statements of PostgreSQL and SQLite to a catalog. */
final class StandardStatements {
  private final DumpCatalog catalog;
  private final Map<SqlName, Type> domains = new HashMap<>();

  StandardStatements(DumpCatalog catalog) {
    this.catalog = catalog;
  }

  /** Returns the table that the statement defines, if it does. */
  Optional<DumpCatalog.Entry> create(
      Tokens rest, Session session, String place, Predicate<DumpCatalog.Entry> hasRows) {
    if (rest.take("TABLE", "UNLOGGED TABLE")) {
      rest.take("IF NOT EXISTS");
      DumpCatalog.Entry entry = catalog.entry(SqlName.read(rest, session));
      entry.isPassedOver = SqliteTypes.isInternal(session.dialect(), entry.name.table());
      DumpCatalog.checkNoRows(entry, "CREATE TABLE", place, hasRows);
      return DumpCatalog.define(entry, readTable(entry, rest, session), session, place);
    } else if (rest.take("DOMAIN")) {
      SqlName name = SqlName.read(rest, session);
      rest.take("AS");
      domains.put(name, type(rest, session));
    } else if (rest.take("UNIQUE INDEX") && rest.skipPast("ON")) {
      rest.take("ONLY");
      DumpCatalog.Entry entry = catalog.known(SqlName.read(rest, session));
      if (entry != null && entry.definition != null) {
        entry.definition = tableOf(entry.definition, session).withUniqueIndex(rest);
      }
    }
    return Optional.empty();
  }

  private SqlTable readTable(DumpCatalog.Entry entry, Tokens rest, Session session) {
    if (rest.take("PARTITION OF")) {
      DumpCatalog.Entry parent = catalog.entry(SqlName.read(rest, session));
      attach(entry, parent);
      return definition(parent);
    }
    List<SqlColumn> inherited = new ArrayList<>();
    Tokens after = rest.rest();
    after.list();
    for (Tokens parent : after.take("INHERITS (") ? after.parts() : List.<Tokens>of()) {
      inherited.addAll(definition(catalog.entry(SqlName.read(parent, session))).columns());
    }
    return tableOf(new SqlTable(inherited, List.of(), 0, ""), session).created(rest);
  }

  private static SqlTable definition(DumpCatalog.Entry parent) {
    if (parent.definition == null) {
      throw new CreateTable.Unreadable("needs " + parent.name + ", which is not defined before it");
    }
    return parent.definition;
  }

  private static void attach(DumpCatalog.Entry partition, DumpCatalog.Entry parent) {
    for (DumpCatalog.Entry above = parent; above != null; above = above.parent) {
      if (above.equals(partition)) {
        throw new CreateTable.Unreadable("makes a table a partition of itself");
      }
    }
    partition.parent = parent;
  }

  /** Returns nothing, since no table is defined. */
  Optional<DumpCatalog.Entry> alter(
      Tokens rest, Session session, String place, Predicate<DumpCatalog.Entry> hasRows) {
    if (rest.take("TABLE")) {
      rest.take("IF EXISTS");
      rest.take("ONLY");
      // pg_dump also alters views and sequences so, and tables that it is about to drop.
      DumpCatalog.Entry entry = catalog.known(SqlName.read(rest, session));
      if (entry != null && entry.definition != null && rest.take("ATTACH PARTITION")) {
        DumpCatalog.Entry partition = catalog.entry(SqlName.read(rest, session));
        DumpCatalog.checkNoRows(partition, "ATTACH PARTITION", place, hasRows);
        attach(partition, entry);
      } else if (entry != null && entry.definition != null) {
        entry.definition = tableOf(entry.definition, session).altered(rest);
      } else if (entry != null && hasRows.test(entry)) {
        StandardTable.checkKeepsValues(rest);
      }
    }
    return Optional.empty();
  }

  private StandardTable tableOf(SqlTable before, Session session) {
    return new StandardTable(before, tokens -> type(tokens, session));
  }

  private Type type(Tokens tokens, Session session) {
    if (session.dialect() == SqlDialect.SQLITE) {
      return SqliteTypes.read(tokens);
    }
    return PostgresTypes.read(tokens, name -> domains.get(session.resolve(name)));
  }
}
