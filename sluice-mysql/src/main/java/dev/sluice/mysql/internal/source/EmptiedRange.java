package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Slice;
import dev.sluice.cells.Cells;
import dev.sluice.internal.mysql.SqlType.Family;
import dev.sluice.mysql.internal.SqlText;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/**
 * Values of a column that take in all the rows of partitions that were dropped or truncated. Its
 * ends are numbers as cells have them.
 *
 * @param number how many such ranges the table has had, with this one
 * @param from null if it has all lower values, and NULL
 * @param before null if it has all higher values
 */
record EmptiedRange(
    long number, String column, Family family, @Nullable Long from, @Nullable Long before)
    implements Slice {
  static long count(@Nullable EmptiedRange last) {
    return last == null ? 0 : last.number();
  }

  @Override
  public boolean holds(byte[] data, int cell) {
    return Cells.isNull(data, cell)
        ? from == null
        : (from == null || Cells.number(data, cell) >= from)
            && (before == null || Cells.number(data, cell) < before);
  }

  @Override
  public Expression filter() {
    Expression below =
        before == null ? Expressions.alwaysTrue() : Expressions.lessThan(column, before);
    return from == null
        ? Expressions.or(Expressions.isNull(column), below)
        : Expressions.and(Expressions.greaterThanOrEqual(column, from), below);
  }

  /** The same as SQL. */
  String condition() {
    String name = SqlText.name(column);
    String below = before == null ? "TRUE" : name + " < " + literal(before);
    return from == null
        ? "%s IS NULL OR %s".formatted(name, below)
        : "%s >= %s AND %s".formatted(name, literal(from), below);
  }

  private String literal(long end) {
    return switch (family) {
      case INTEGER -> Long.toString(end);
      case DATE -> "'" + LocalDate.ofEpochDay(end) + "'";
      default -> "'" + LocalDateTime.of(1970, 1, 1, 0, 0).plus(end, ChronoUnit.MICROS) + "'";
    };
  }
}
