package dev.sluice.doris.internal.table;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.doris.internal.client.Frontends;
import dev.sluice.doris.internal.client.SqlRefused;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table back, as a {@link Copy} gives it. A reply is held whole, so the rows come in pages,
 * in order. Each page starts at the last value of the first column, which Doris's sorted files find
 * quickly, and skips the rows with that value that have been seen.
 */
public final class PagedRows {
  private static final int FIRST_PAGE = 8;
  private static final int LARGEST_PAGE = 50_000;

  /** An eighth of the longest reply, so that rows may grow from one page to the next. */
  private static final long PAGE_BYTES = 2 << 20;

  private static final int BYTES_PER_VALUE = 16;

  private final Frontends frontends;
  private final DorisTable table;

  public PagedRows(Frontends frontends, DorisTable table) {
    this.frontends = frontends;
    this.table = table;
  }

  public void read(List<NestedField> fields, Consumer<List<@Nullable Object>> rows)
      throws IOException {
    List<DorisTable.Column> columns = fields.stream().map(this::columnOf).toList();
    List<DorisTable.Column> order = order(columns);
    Optional<DorisTable.Column> first =
        order.stream().findFirst().filter(column -> column.type().canBeKey());
    List<DorisTable.Column> selected = Stream.concat(columns.stream(), first.stream()).toList();
    String last = null;
    long seen = 0;
    int limit = FIRST_PAGE;
    while (true) {
      String start = last == null ? "" : from(first.orElseThrow(), last);
      List<Map<String, String>> page;
      try {
        page = query(selected, start, order, limit, seen);
      } catch (SluiceException e) {
        if (e.code() != ErrorCode.LIMIT_EXCEEDED || limit == 1) {
          throw e;
        }
        limit = Math.max(1, limit / 8);
        continue;
      }
      long bytes = 0;
      for (Map<String, String> found : page) {
        List<@Nullable Object> row = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
          String text = found.get("c" + i);
          bytes += BYTES_PER_VALUE + (text == null ? 0 : text.length());
          row.add(
              text == null || columns.get(i).type().kind().compareTo(DorisType.Kind.ARRAY) < 0
                  ? text
                  : ShownNested.toJson(text));
        }
        rows.accept(row);
        String value = found.get("c" + columns.size());
        seen = Objects.equals(value, last) ? seen + 1 : 1;
        last = value;
      }
      if (page.size() < limit) {
        return;
      }
      limit =
          (int)
              Math.max(1, Math.min(PAGE_BYTES * limit / bytes, Math.min(LARGEST_PAGE, 8 * limit)));
    }
  }

  private DorisTable.Column columnOf(NestedField field) {
    return table
        .find(field.name())
        .orElseThrow(
            () ->
                new SluiceException(
                    ErrorCode.TARGET_MISMATCH,
                    "%s has no column %s. If it is not delivered, name it with --exclude. If it is, deliver with --full-reload."
                        .formatted(frontends.address(), ValueText.quote(field.name()))));
  }

  /** The key, and unless that is unique, every other column. */
  private List<DorisTable.Column> order(List<DorisTable.Column> columns) {
    boolean unique =
        table.mode().equals(Optional.of(DeliveryMode.UPSERT)) && !table.key().isEmpty();
    return Stream.concat(
            table.key().stream().flatMap(name -> table.find(name).stream()),
            columns.stream().filter(column -> !unique))
        .distinct()
        .toList();
  }

  private static String name(DorisTable.Column column) {
    return "t." + Sql.name(column.name());
  }

  /** A number in quotes could be compared as a double. */
  private static String from(DorisTable.Column column, String value) {
    boolean number =
        column.type().kind().compareTo(DorisType.Kind.DECIMAL) <= 0
            && value.matches("-?[0-9.]+|true|false");
    return " WHERE " + name(column) + " >= " + (number ? value : Sql.text(value));
  }

  /** Scalars are cast to text, which the frontend's JDBC driver and its JSON both leave alone. */
  private List<Map<String, String>> query(
      List<DorisTable.Column> columns,
      String where,
      List<DorisTable.Column> order,
      int limit,
      long offset)
      throws IOException {
    String statement =
        "SELECT %s FROM %s t%s ORDER BY %s LIMIT %d OFFSET %d"
            .formatted(
                IntStream.range(0, columns.size())
                    .mapToObj(
                        i ->
                            (columns.get(i).type().isScalar()
                                    ? asText(columns.get(i))
                                    : name(columns.get(i)))
                                + " AS c"
                                + i)
                    .collect(Collectors.joining(", ")),
                Sql.name(frontends.address().database(), frontends.address().table()),
                where,
                order.stream()
                    .map(column -> column.type().isScalar() ? name(column) : asText(column))
                    .collect(Collectors.joining(", ")),
                limit,
                offset);
    try {
      return frontends.sql().queryLatest(statement);
    } catch (SqlRefused e) {
      throw new SluiceException(
          e.isDenied() ? ErrorCode.TARGET_REFUSED : ErrorCode.TARGET_FAILED,
          "Doris did not give the rows of %s: %s. verify needs an account that may run SELECT, over the MySQL port (--query-port) or over HTTP."
              .formatted(frontends.address(), e.getMessage()),
          e);
    }
  }

  private static String asText(DorisTable.Column column) {
    return "CAST(" + name(column) + " AS STRING)";
  }
}
