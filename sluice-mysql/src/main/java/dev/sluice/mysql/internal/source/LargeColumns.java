package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Oversized;
import dev.sluice.mysql.internal.SqlText;
import java.sql.ResultSet;
import java.sql.SQLException;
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
  String select(List<String> expressions) {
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
                  Oversized.VALUE.limit(),
                  expressions.get(column)));
      selected.add(name(column) + " IS NOT NULL");
    }
    return String.join(", ", selected);
  }

  private String name(int column) {
    return SqlText.name(columns.get(column).name());
  }

  /** Whether a column that came as NULL, counted from zero, has a value. */
  boolean wasLeftOut(ResultSet row, int column) throws SQLException {
    int flag = large.indexOf(column);
    return flag >= 0 && row.getBoolean(columns.size() + flag + 1);
  }
}
