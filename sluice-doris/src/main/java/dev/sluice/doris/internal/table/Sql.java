package dev.sluice.doris.internal.table;

import java.util.Optional;
import java.util.stream.Stream;

/** Names and text as they go into a statement. */
public final class Sql {
  private Sql() {}

  public static String name(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  public static String name(String database, String table) {
    return name(database) + "." + name(table);
  }

  /** Takes a name out of its backticks, if it is in any. */
  static String unquote(String name) {
    return name.matches("`(?:[^`]|``)++`")
        ? name.substring(1, name.length() - 1).replace("``", "`")
        : name;
  }

  /** A literal with no escape, which every parser of Doris reads alike. Empty if there is none. */
  public static Optional<String> plainText(String text) {
    return text.contains("\\") ? Optional.empty() : rawText(text);
  }

  /**
   * The text between quotes as it is, for a parser that unescapes nothing. Empty if it would end
   * early.
   */
  public static Optional<String> rawText(String text) {
    String unescaped = text.replaceAll("(?s)\\\\.", "");
    return Stream.of("'", "\"")
        .filter(quote -> !unescaped.contains(quote) && !unescaped.contains("\\"))
        .map(quote -> quote + text + quote)
        .findFirst();
  }

  public static String text(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
