package dev.sluice.internal.formats.definition;

import dev.sluice.internal.mysql.Collation;
import dev.sluice.internal.mysql.CreateTable;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlKey;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.postgres.PostgresTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Reads the columns and keys in one statement of PostgreSQL or SQLite. Its methods throw {@link
 * CreateTable.Unreadable}.
 */
public final class StandardTable {
  /** The words that may follow a column's type. */
  static final String[] CONSTRAINTS = {
    "CONSTRAINT",
    "PRIMARY",
    "NOT",
    "NULL",
    "UNIQUE",
    "CHECK",
    "DEFAULT",
    "COLLATE",
    "REFERENCES",
    "GENERATED",
    "AS"
  };

  private static final SqlColumn.Default COMPUTED =
      new SqlColumn.Default(SqlColumn.Default.Kind.COMPUTED, "");

  /** By their names as they are written, which may differ in case alone. */
  private final Map<String, SqlColumn> columns = new LinkedHashMap<>();

  private final List<SqlKey> keys;
  private final Function<Tokens, Type> types;

  /** It starts from what the table has or inherits. The function takes a column's type. */
  public StandardTable(SqlTable before, Function<Tokens, Type> types) {
    before.columns().forEach(column -> columns.putIfAbsent(column.name(), column));
    this.keys = new ArrayList<>(before.keys());
    this.types = types;
  }

  /** Reads a CREATE TABLE from just after the table's name. */
  public SqlTable created(Tokens tokens) {
    if (tokens.wasCut() || !tokens.take("(")) {
      throw new CreateTable.Unreadable(tokens.wasCut() ? "is too long" : "lists no columns");
    }
    for (Tokens part : tokens.parts()) {
      if (part.sees("LIKE")) {
        throw new CreateTable.Unreadable("lists no columns");
      } else if (!addConstraint(part)) {
        addColumn(part);
      }
    }
    if (tokens.has("SELECT")) {
      throw new CreateTable.Unreadable("takes its rows from a query");
    }
    return table();
  }

  /** Reads an ALTER TABLE from just after the table's name. */
  public SqlTable altered(Tokens tokens) {
    checkKeepsValues(tokens.rest());
    for (Tokens change : tokens.parts()) {
      if (change.take("ADD")) {
        addConstraint(change);
      } else if (change.take("ALTER COLUMN", "ALTER")) {
        SqlColumn column = columns.get(change.next());
        if (column != null && change.sees("SET DEFAULT", "ADD GENERATED")) {
          put(column.name(), column.type(), column.nullable(), COMPUTED, column.generated());
        }
      }
    }
    return table();
  }

  /** Refuses an ALTER TABLE, from just after the table's name, that may change what rows hold. */
  public static void checkKeepsValues(Tokens tokens) {
    for (Tokens change : tokens.parts()) {
      boolean keeps;
      if (change.take("ADD")) {
        keeps = seesConstraint(change);
      } else if (change.take("ALTER COLUMN", "ALTER")) {
        change.next();
        keeps = change.sees("SET", "ADD GENERATED") && !change.sees("SET DATA", "SET EXPRESSION");
      } else {
        keeps =
            change.sees(
                "OWNER",
                "ENABLE",
                "DISABLE",
                "FORCE",
                "NO FORCE",
                "REPLICA",
                "CLUSTER",
                "SET (",
                "VALIDATE");
      }
      if (!keeps) {
        throw new CreateTable.Unreadable("changes more than keys");
      }
    }
  }

  /** Reads a CREATE UNIQUE INDEX from just after the table's name. */
  public SqlTable withUniqueIndex(Tokens tokens) {
    addKey(tokens, false);
    return table();
  }

  private static boolean seesConstraint(Tokens part) {
    return part.sees(
        "CONSTRAINT",
        "PRIMARY KEY",
        "UNIQUE",
        "CHECK",
        "FOREIGN KEY",
        "EXCLUDE USING",
        "EXCLUDE (",
        "NOT NULL");
  }

  /** Returns whether the part is a constraint of the table, and no column. */
  private boolean addConstraint(Tokens part) {
    if (!seesConstraint(part)) {
      return false;
    } else if (part.take("CONSTRAINT")) {
      part.next();
    }
    if (part.sees("PRIMARY KEY", "UNIQUE")) {
      addKey(part, part.sees("PRIMARY KEY"));
    }
    return true;
  }

  /** A key that holds only for some rows is taken as one on an expression, and is not checked. */
  private void addKey(Tokens tokens, boolean primary) {
    tokens.skipPast("(");
    List<Tokens> parts = tokens.parts();
    boolean partial = tokens.has("WHERE");
    keys.add(
        new SqlKey(
            primary,
            parts.stream()
                .map(part -> new SqlKey.Part(partial ? "" : keyColumn(part), 0))
                .toList()));
  }

  /** Empty for an expression. */
  private String keyColumn(Tokens part) {
    String name = part.next();
    if (part.take("COLLATE")) {
      part.qualifiedName();
    }
    part.take("ASC", "DESC");
    part.take("NULLS FIRST", "NULLS LAST", "AUTOINCREMENT");
    return part.atEnd() && columns.keySet().stream().anyMatch(name::equalsIgnoreCase) ? name : "";
  }

  private void addColumn(Tokens tokens) {
    String name = tokens.next();
    SqlColumn.Default byDefault =
        tokens.sees("serial", "bigserial", "smallserial") ? COMPUTED : SqlColumn.Default.NONE;
    Type type = types.apply(tokens);
    boolean nullable = true;
    boolean generated = false;
    while (!tokens.atEnd()) {
      if (tokens.take("NOT NULL")) {
        nullable = false;
      } else if (tokens.sees("PRIMARY KEY", "UNIQUE")) {
        keys.add(new SqlKey(tokens.sees("PRIMARY"), List.of(new SqlKey.Part(name, 0))));
        tokens.next();
      } else if (tokens.take("BY DEFAULT AS IDENTITY", "AS IDENTITY")) {
        byDefault = COMPUTED;
      } else if (tokens.take("DEFAULT")) {
        byDefault = readDefault(tokens, type);
      } else if (tokens.take("(")) {
        tokens.parts();
      } else if (!tokens.take("SET DEFAULT")) {
        generated |= tokens.sees("AS (");
        tokens.next();
      }
    }
    put(name, SqlType.heldAs(type), nullable, byDefault, generated);
  }

  /** Only a lone literal is known without a server. */
  private static SqlColumn.Default readDefault(Tokens tokens, Type type) {
    if (tokens.take("NULL")) {
      return SqlColumn.Default.NONE;
    }
    Tokens ahead = tokens.rest();
    boolean quoted = ahead.seesQuoted();
    String text = ahead.next();
    boolean known =
        (ahead.atEnd() || ahead.sees(CONSTRAINTS))
            && (quoted ? !text.isEmpty() : text.matches("\\d+|true|false"))
            && type.isPrimitiveType()
            && !(type instanceof Types.BinaryType);
    return known ? new SqlColumn.Default(SqlColumn.Default.Kind.TEXT, text) : COMPUTED;
  }

  private void put(
      String name, SqlType type, boolean nullable, SqlColumn.Default byDefault, boolean generated) {
    columns.put(
        name,
        new SqlColumn(
            name, type, Collation.UNSTATED, nullable, byDefault, false, generated, false, false));
  }

  /** A list in a key is text, and so is a float in a primary key, as Iceberg has no such keys. */
  private SqlTable table() {
    if (keys.stream().filter(SqlKey::primary).count() > 1) {
      throw new CreateTable.Unreadable("has two primary keys");
    }
    for (SqlKey key : keys) {
      for (String name : key.columns()) {
        SqlColumn column = columns.get(name);
        if (column != null
            && (column.lakeType().isListType()
                || (key.primary() && PostgresTypes.isFloat(column.lakeType())))) {
          put(
              name,
              SqlType.heldAs(Types.StringType.get()),
              column.nullable(),
              column.byDefault(),
              column.generated());
        }
      }
    }
    return new SqlTable(List.copyOf(columns.values()), List.copyOf(keys), 0, "");
  }
}
