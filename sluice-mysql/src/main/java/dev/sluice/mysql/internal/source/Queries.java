package dev.sluice.mysql.internal.source;

import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks a server questions that have small answers. */
interface Queries {
  /** A row of a result. */
  record Row(List<@Nullable String> values) {
    /** NULL is empty. */
    String text(int column) {
      return Objects.requireNonNullElse(values.get(column), "");
    }
  }

  boolean isMariaDb();

  List<Row> rows(String sql, String... parameters) throws SQLException;

  /** The result of a statement that shows names and values. */
  default Map<String, String> pairs(String sql) throws SQLException {
    return rows(sql).stream()
        .collect(
            Collectors.toMap(
                row -> row.text(0).toLowerCase(Locale.ROOT),
                row -> row.text(1),
                (first, second) -> first));
  }
}
