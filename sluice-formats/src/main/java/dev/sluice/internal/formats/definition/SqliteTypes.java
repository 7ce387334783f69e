package dev.sluice.internal.formats.definition;

import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.text.TypeGuess;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The lake's types for SQLite's columns. A declared type there is only a preference, since any
 * column may hold any value.
 */
public final class SqliteTypes {
  private SqliteTypes() {}

  /** Whether the table is one in which SQLite keeps its own accounts. */
  public static boolean isInternal(SqlDialect dialect, String table) {
    return dialect == SqlDialect.SQLITE && table.startsWith("sqlite_");
  }

  /** Takes a declared type, and gives what it prefers, by SQLite's rules for a type's affinity. */
  public static Type read(Tokens tokens) {
    StringBuilder words = new StringBuilder();
    while (!tokens.atEnd() && !tokens.sees(StandardTable.CONSTRAINTS) && !tokens.sees("(")) {
      words.append(tokens.next().toUpperCase(Locale.ROOT)).append(' ');
    }
    tokens.list();
    String name = words.toString();
    if (has(name, "INT", "BOOL")) {
      return Types.LongType.get();
    } else if (has(name, "CHAR", "CLOB", "TEXT")) {
      return Types.StringType.get();
    } else if (has(name, "BLOB")) {
      return Types.BinaryType.get();
    } else if (has(name, "REAL", "FLOA", "DOUB", "DECIMAL")) {
      return Types.DoubleType.get();
    }
    return has(name, "DATE", "TIME") ? Types.TimestampType.withoutZone() : Types.UnknownType.get();
  }

  private static boolean has(String name, String... parts) {
    return Arrays.stream(parts).anyMatch(name::contains);
  }

  /**
   * The type that holds all of a column's values.
   *
   * @param kinds of its values, other than NULL
   * @param fractions whether any number is not written as a whole one
   * @param guess has seen the values
   */
  public static Type holding(
      Type declared, Set<Literal> kinds, boolean fractions, TypeGuess guess) {
    boolean dated = declared instanceof Types.TimestampType;
    if (kinds.isEmpty()) {
      return dated || declared instanceof Types.UnknownType ? Types.StringType.get() : declared;
    } else if (kinds.contains(Literal.DIGITS)) {
      return Types.BinaryType.get();
    } else if (!kinds.equals(Set.of(Literal.NUMBER)) || declared instanceof Types.StringType) {
      return dated && guess.isTime() ? guess.type() : Types.StringType.get();
    }
    return fractions || declared instanceof Types.DoubleType
        ? Types.DoubleType.get()
        : Types.LongType.get();
  }
}
