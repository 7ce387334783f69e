package dev.sluice.internal.formats.dump;

import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where among a table's rows a script has dates such as 0000-00-00, as its index found them. */
final class ZeroDates {
  private static final int MOST_PLACES = 1000;

  private final Map<Place, Long> counts = new LinkedHashMap<>();

  /** Which column that is cannot be said until the definitions are all read. */
  private record Place(@Nullable List<String> columns, int values, int value) {}

  /** Notes one among a row's values. */
  void add(Insert insert, int values, int value) {
    Place place = new Place(insert.columns(), values, value);
    if (counts.size() < MOST_PLACES || counts.containsKey(place)) {
      counts.merge(place, 1L, Long::sum);
    }
  }

  /** Adds the counts of the columns that hold dates. */
  void addTo(Map<SqlColumn, Long> totals, SqlTable table) {
    counts.forEach(
        (place, count) -> {
          List<String> names =
              place.columns() != null ? place.columns() : table.givenBy(place.values());
          if (names.size() == place.values()) {
            table
                .column(names.get(place.value()))
                .filter(column -> !column.generated() && column.type().isDated())
                .ifPresent(column -> totals.merge(column, count, Long::sum));
          }
        });
  }
}
