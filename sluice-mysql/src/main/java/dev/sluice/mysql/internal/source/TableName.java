package dev.sluice.mysql.internal.source;

import dev.sluice.internal.mysql.Tokens;
import dev.sluice.mysql.internal.SqlText;

/** A table of any database on the server. */
record TableName(String database, String table) {
  /** Takes a name that may have its database before it. */
  static TableName read(Tokens tokens, String defaultDatabase) {
    String first = tokens.next();
    return tokens.take(".")
        ? new TableName(first, tokens.next())
        : new TableName(defaultDatabase, first);
  }

  String sql() {
    return SqlText.name(database) + "." + SqlText.name(table);
  }
}
