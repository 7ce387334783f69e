package dev.sluice.mysql.internal.source;

import dev.sluice.internal.mysql.SqlType;

/**
 * A column as the catalog shows it.
 *
 * @param charset empty unless it holds text
 * @param filled whether it has a default, or numbers itself
 * @param expression empty unless it is generated
 */
record Column(
    String name,
    SqlType type,
    String charset,
    String collation,
    boolean nullable,
    boolean filled,
    boolean counts,
    String expression) {
  Column named(String other) {
    return new Column(other, type, charset, collation, nullable, filled, counts, expression);
  }
}
