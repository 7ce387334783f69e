package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A table's partition clause. Only a plain range over one column turns rows away.
 *
 * @param kind such as "AUTO PARTITION BY RANGE"; empty for a table without partitions
 * @param bounds the exclusive upper bounds, ascending; null when every row has a partition
 */
record Partitioning(String kind, List<Integer> columnIds, @Nullable List<Object> bounds) {
  static final Partitioning NONE = new Partitioning("", List.of(), null);

  static Partitioning parse(Tokens tokens, Function<String, Column> lookUp, Casts casts) {
    boolean auto = tokens.accept("AUTO", "PARTITION", "BY");
    if (!auto && !tokens.accept("PARTITION", "BY")) {
      return NONE;
    }
    boolean range = tokens.accept("RANGE");
    if (!range) {
      tokens.expect("LIST");
    }
    List<Column> columns = new ArrayList<>();
    tokens.expect("(");
    do {
      boolean truncated = tokens.accept("date_trunc", "(");
      columns.add(lookUp.apply(tokens.name()));
      if (truncated) {
        tokens.skipGroup();
      }
    } while (tokens.accept(","));
    tokens.expect(")", "(");
    List<Object> bounds =
        range && !auto && columns.size() == 1 ? bounds(tokens, columns.get(0), casts) : null;
    tokens.skipGroup();
    String kind = (auto ? "AUTO " : "") + "PARTITION BY " + (range ? "RANGE" : "LIST");
    return new Partitioning(kind, columns.stream().map(Column::id).toList(), bounds);
  }

  private static @Nullable List<Object> bounds(Tokens tokens, Column column, Casts casts) {
    List<Object> bounds = new ArrayList<>();
    while (tokens.accept("PARTITION")) {
      tokens.name();
      if (!tokens.accept("VALUES", "LESS", "THAN")
          || tokens.at("MAXVALUE")
          || tokens.at("(", "MAXVALUE")) {
        return null;
      }
      tokens.expect("(");
      Object bound = casts.cast(tokens.literal(), column.type());
      if (bound == null
          || (!bounds.isEmpty() && Values.compare(bound, bounds.get(bounds.size() - 1)) <= 0)) {
        throw new DorisException("Partition bounds must be ascending values of " + column.name());
      }
      bounds.add(bound);
      tokens.expect(")");
      tokens.accept(",");
    }
    return tokens.at(")") ? bounds : null;
  }

  boolean holds(List<Column> columns, List<Object> row) {
    if (bounds == null) {
      return true;
    }
    Object value = row.get(Column.position(columns, columnIds.get(0)));
    return !bounds.isEmpty() && Values.compare(value, bounds.get(bounds.size() - 1)) < 0;
  }
}
