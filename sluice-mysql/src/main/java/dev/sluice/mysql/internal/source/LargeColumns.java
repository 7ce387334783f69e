package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Oversized;
import dev.sluice.cdc.Row;
import dev.sluice.mysql.internal.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Has the server leave out the values that are {@link Oversized}, since the driver holds a row
 * whole. Such a value comes as NULL. A flag at the end of the row tells it from a true NULL.
 */
final class LargeColumns {
  private static final Pattern LARGE_TYPE =
      Pattern.compile("(medium|long)(text|blob)|json|geom.*|multi.*|linestring|polygon");

  private final List<Column> columns;
  private final List<Integer> large;

  LargeColumns(MySqlTable table) {
    columns = table.columns();
    large =
        IntStream.range(0, columns.size())
            .filter(i -> LARGE_TYPE.matcher(columns.get(i).type().name()).matches())
            .filter(i -> !table.key().contains(columns.get(i).name()))
            .boxed()
            .toList();
  }

  /** What to select, given an expression for each column. */
  String select(List<String> expressions, Oversized oversized) {
    String total =
        large.stream()
            .map(column -> "COALESCE(LENGTH(" + name(column) + "), 0)")
            .collect(Collectors.joining(" + "));
    List<String> selected = new ArrayList<>(expressions);
    for (int column : large) {
      selected.set(
          column,
          "IF(LENGTH(%s) > %d AND %s > %d, NULL, %s)"
              .formatted(
                  name(column),
                  Oversized.SMALL,
                  total,
                  oversized.limit(),
                  expressions.get(column)));
      selected.add(name(column) + " IS NOT NULL");
    }
    return String.join(", ", selected);
  }

  private String name(int column) {
    return SqlText.name(columns.get(column).name());
  }

  /** How many columns the query has. */
  int selected() {
    return columns.size() + large.size();
  }

  /** Makes a row of the table's columns from one of the query's. */
  void read(Row selected, Row row) {
    row.setData(selected.data());
    for (int column = 0; column < columns.size(); column++) {
      row.set(column, selected.from(column), selected.to(column));
    }
    for (int flag = 0; flag < large.size(); flag++) {
      int column = large.get(flag);
      if (row.isNull(column) && selected.data()[selected.from(columns.size() + flag)] == '1') {
        row.setOversized(column);
      }
    }
  }
}
