package dev.sluice.internal.mysql;

import java.util.List;

/** A primary or unique key of a CREATE TABLE. */
public record SqlKey(boolean primary, List<Part> parts) {
  /**
   * One column of it.
   *
   * @param column empty for an expression
   * @param prefix how many characters count, or bytes if it is not text. Zero for all.
   */
  public record Part(String column, int prefix) {}

  public List<String> columns() {
    return parts.stream().map(Part::column).toList();
  }

  /** Reads from after PRIMARY KEY or UNIQUE, or from after the table's name in CREATE INDEX. */
  public static SqlKey read(Tokens tokens, boolean primary) {
    tokens.skipPast("(");
    return new SqlKey(primary, tokens.parts().stream().map(SqlKey::part).toList());
  }

  private static Part part(Tokens tokens) {
    if (tokens.sees("(")) {
      return new Part("", 0);
    }
    String column = tokens.next();
    int prefix = new SqlType("", tokens.list(), false).number(0);
    return new Part(tokens.has("WITHOUT OVERLAPS") ? "" : column, prefix);
  }
}
