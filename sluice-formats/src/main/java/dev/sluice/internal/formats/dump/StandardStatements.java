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
import org.apache.iceberg.types.Type;

/** Applies the CREATE and ALTER statements of PostgreSQL and SQLite to a catalog. */
final class StandardStatements {
  private final DumpCatalog catalog;
  private final Map<SqlName, Type> domains = new HashMap<>();

  StandardStatements(DumpCatalog catalog) {
    this.catalog = catalog;
  }

  void create(Definition statement) {
    Tokens rest = statement.rest();
    Session session = statement.session();
    if (rest.take("TABLE", "UNLOGGED TABLE")) {
      catalog.define(statement, entry -> readTable(entry, statement));
    } else if (rest.take("DOMAIN")) {
      SqlName name = statement.name();
      rest.take("AS");
      domains.put(name, type(rest, session));
    } else if (rest.take("UNIQUE INDEX") && rest.skipPast("ON")) {
      rest.take("ONLY");
      DumpCatalog.Entry entry = catalog.known(statement.name());
      if (entry != null && entry.definition != null) {
        entry.definition = tableOf(entry.definition, session).withUniqueIndex(rest);
      }
    }
  }

  private SqlTable readTable(DumpCatalog.Entry entry, Definition statement) {
    Tokens rest = statement.rest();
    if (rest.take("PARTITION OF")) {
      DumpCatalog.Entry parent = catalog.entry(statement.name());
      attach(entry, parent);
      return definition(parent);
    }
    List<SqlColumn> inherited = new ArrayList<>();
    Tokens after = rest.rest();
    after.list();
    for (Tokens parent : after.take("INHERITS (") ? after.parts() : List.<Tokens>of()) {
      inherited.addAll(definition(catalog.entry(statement.nameIn(parent))).columns());
    }
    return tableOf(new SqlTable(inherited, List.of(), 0, ""), statement.session()).created(rest);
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

  void alter(Definition statement) {
    Tokens rest = statement.rest();
    if (rest.take("TABLE")) {
      rest.take("IF EXISTS");
      rest.take("ONLY");
      // pg_dump also alters views and sequences so, and tables that it is about to drop.
      DumpCatalog.Entry entry = catalog.known(statement.name());
      if (entry != null && entry.definition != null && rest.take("ATTACH PARTITION")) {
        DumpCatalog.Entry partition = catalog.entry(statement.name());
        catalog.checkNoRows(partition, "ATTACH PARTITION", statement);
        attach(partition, entry);
      } else if (entry != null && entry.definition != null) {
        entry.definition = tableOf(entry.definition, statement.session()).altered(rest);
      } else if (entry != null && catalog.hasRows(entry)) {
        StandardTable.checkKeepsValues(rest);
      }
    }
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
