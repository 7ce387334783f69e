package dev.sluice.internal.mysql;

import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Reads the columns and keys of CREATE TABLE and ALTER TABLE. Its methods throw {@link Unreadable}.
 */
public final class CreateTable {
  private static final String[] NOT_COLUMNS = {
    "KEY",
    "INDEX",
    "FULLTEXT",
    "SPATIAL",
    "VECTOR KEY",
    "VECTOR INDEX",
    "FOREIGN KEY",
    "CHECK",
    "PERIOD FOR"
  };
  private static final String[] NOW = {"CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"};
  private static final int MOST_DIGITS = 65;
  private static final int MOST_BITS = 64;

  private final List<SqlColumn> columns = new ArrayList<>();
  private final List<SqlKey> keys = new ArrayList<>();

  /** The message completes "the statement ...". */
  public static final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unreadable(String problem) {
      super(problem, null, false, false);
    }
  }

  private CreateTable() {}

  /** Reads from just after the table's name. */
  public static SqlTable read(Tokens tokens) {
    if (tokens.wasCut()) {
      throw new Unreadable("is too long");
    } else if (!tokens.take("(") || tokens.sees("LIKE")) {
      throw new Unreadable("lists no columns");
    }
    CreateTable table = new CreateTable();
    List<Tokens> parts = tokens.parts();
    if (tokens.ranOut() || tokens.has("SELECT")) {
      throw new Unreadable(tokens.ranOut() ? "is cut short" : "takes its rows from a query");
    }
    parts.forEach(table::add);
    if (table.columns.isEmpty()) {
      throw new Unreadable("lists no columns");
    }
    Collation collation = Collation.UNSTATED;
    long firstNumber = 1;
    String engine = "";
    while (!tokens.atEnd() && !tokens.sees("PARTITION BY")) {
      if (Collation.isNext(tokens)) {
        collation = collation.orStatedBy(tokens);
      } else if (tokens.take("AUTO_INCREMENT =", "AUTO_INCREMENT")) {
        String number = tokens.next();
        firstNumber = number.matches("\\d{1,18}") ? Long.parseLong(number) : Long.MAX_VALUE;
      } else if (tokens.take("ENGINE =", "ENGINE")) {
        engine = tokens.next().toLowerCase(Locale.ROOT);
      } else {
        tokens.next();
      }
    }
    return table.checked(firstNumber, engine).within(collation);
  }

  /**
   * Applies an ALTER TABLE, from just after the table's name. It may add keys, and change no value.
   */
  public static SqlTable alter(SqlTable before, Tokens tokens) {
    CreateTable table = new CreateTable();
    table.columns.addAll(before.columns());
    table.keys.addAll(before.keys());
    for (Tokens change : tokens.parts()) {
      if (change.take("ADD")) {
        table.add(change);
      } else if (change.take("MODIFY COLUMN", "MODIFY")) {
        table.modify(table.column(change));
      } else if (!change.sees(
          "DISABLE KEYS", "ENABLE KEYS", "AUTO_INCREMENT", "COMMENT", "ENGINE")) {
        throw new Unreadable("changes more than keys");
      }
      if (table.columns.size() > before.columns().size()) {
        throw new Unreadable("adds a column");
      }
    }
    return table.checked(before.firstNumber(), before.engine());
  }

  /** As phpMyAdmin writes, to add AUTO_INCREMENT once the rows are in. */
  private void modify(SqlColumn changed) {
    if (changed.isText()
        || columns.stream()
            .noneMatch(
                column ->
                    column.name().equals(changed.name()) && column.type().equals(changed.type()))) {
      throw new Unreadable("changes the column " + ValueText.quote(changed.name()));
    }
  }

  private SqlTable checked(long firstNumber, String engine) {
    SqlTable table = new SqlTable(List.copyOf(columns), List.copyOf(keys), firstNumber, engine);
    Map<String, SqlColumn> byName = table.byName();
    if (byName.size() < columns.size()) {
      throw new Unreadable("names a column twice");
    } else if (keys.stream().filter(SqlKey::primary).count() > 1) {
      throw new Unreadable("has two primary keys");
    }
    for (String name : keys.stream().flatMap(key -> key.columns().stream()).toList()) {
      if (!name.isEmpty() && !byName.containsKey(ColumnNames.fold(name))) {
        throw new Unreadable("has a key on " + ValueText.quote(name) + ", which is no column");
      }
    }
    return table;
  }

  private void add(Tokens part) {
    if (part.take("CONSTRAINT") && !part.sees("PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK")) {
      part.next();
    }
    if (part.take("PRIMARY KEY")) {
      keys.add(SqlKey.read(part, true));
    } else if (part.take("UNIQUE")) {
      keys.add(SqlKey.read(part, false));
    } else if (!part.sees(NOT_COLUMNS)) {
      columns.add(column(part));
    }
  }

  private SqlColumn column(Tokens tokens) {
    String name = tokens.next();
    boolean isBoolean = tokens.sees("TINYINT ( 1 )", "BOOL", "BOOLEAN");
    boolean serial = tokens.take("SERIAL");
    SqlType type =
        serial ? new SqlType("bigint", List.of(), true) : checked(name, SqlType.read(tokens));
    Collation collation = Collation.UNSTATED;
    SqlColumn.Default byDefault = SqlColumn.Default.NONE;
    boolean nullable = true;
    boolean numbered = serial;
    boolean generated = false;
    boolean invisible = false;
    List<SqlKey.Part> alone = List.of(new SqlKey.Part(name, 0));
    if (serial) {
      keys.add(new SqlKey(false, alone));
    }
    while (!tokens.atEnd() && !tokens.sees("REFERENCES")) {
      if (Collation.isNext(tokens)) {
        collation = collation.orStatedBy(tokens);
      } else if (tokens.take("BINARY")) {
        collation = new Collation(collation.charset(), collation.charset() + "_bin");
      } else if (tokens.take("NOT NULL")) {
        nullable = false;
      } else if (tokens.take("DEFAULT")) {
        byDefault = readDefault(tokens);
      } else if (tokens.take("UNIQUE KEY", "UNIQUE")) {
        keys.add(new SqlKey(false, alone));
      } else if (tokens.take("PRIMARY KEY", "KEY")) {
        keys.add(new SqlKey(true, alone));
      } else if (tokens.take("(")) {
        tokens.parts();
      } else {
        numbered |= tokens.sees("AUTO_INCREMENT");
        generated |= tokens.sees("AS");
        invisible |= tokens.sees("INVISIBLE");
        tokens.next();
      }
    }
    return new SqlColumn(
        name,
        type,
        collation,
        nullable && !numbered,
        byDefault,
        numbered,
        generated,
        invisible,
        isBoolean);
  }

  private static SqlType checked(String column, SqlType type) {
    boolean valid =
        switch (type.family()) {
          case DECIMAL ->
              type.number(0) > 0
                  && type.number(0) <= MOST_DIGITS
                  && type.number(1) <= type.number(0);
          case BIT -> type.number(0) > 0 && type.number(0) <= MOST_BITS;
          case TIME, DATETIME, TIMESTAMP -> type.number(0) <= 6;
          default -> !column.isEmpty() && !type.name().isEmpty();
        };
    if (!valid) {
      throw new Unreadable("gives the column " + ValueText.quote(column) + " no valid type");
    }
    return type;
  }

  private static SqlColumn.Default readDefault(Tokens tokens) {
    if (tokens.take("NULL")) {
      return SqlColumn.Default.NONE;
    } else if (tokens.take(NOW)) {
      return new SqlColumn.Default(SqlColumn.Default.Kind.NOW, "");
    } else if (tokens.seesQuoted()) {
      return new SqlColumn.Default(SqlColumn.Default.Kind.TEXT, tokens.next());
    } else if (tokens.sees("(")) {
      return new SqlColumn.Default(SqlColumn.Default.Kind.COMPUTED, "");
    }
    StringBuilder word = new StringBuilder(tokens.take("-") ? "-" : "");
    word.append(tokens.take("TRUE") ? "1" : tokens.take("FALSE") ? "0" : tokens.next());
    // A number is several tokens.
    while (word.toString().matches("-?\\.|[-\\d.]*\\d[eE][-+]?")
        || (word.toString().matches("-?\\d+") && tokens.sees("."))
        || word.toString().matches("-?\\d+\\.")) {
      if (tokens.atEnd()) {
        break;
      }
      word.append(tokens.next());
    }
    String text = word.toString().toLowerCase(Locale.ROOT);
    if (tokens.seesQuoted() && text.matches("[bxn]|_\\w+")) {
      return new SqlColumn.Default(
          text.equals("b")
              ? SqlColumn.Default.Kind.BITS
              : text.equals("x") ? SqlColumn.Default.Kind.HEX : SqlColumn.Default.Kind.TEXT,
          tokens.next());
    } else if (text.matches("0x\\p{XDigit}+")) {
      return new SqlColumn.Default(SqlColumn.Default.Kind.HEX, text.substring(2));
    }
    return new SqlColumn.Default(
        text.matches("-?[\\d.]+(e[-+]?\\d+)?")
            ? SqlColumn.Default.Kind.NUMBER
            : SqlColumn.Default.Kind.COMPUTED,
        text);
  }
}
