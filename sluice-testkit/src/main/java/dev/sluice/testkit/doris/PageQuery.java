package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * {@code SELECT columns FROM table t [WHERE column >= value] ORDER BY columns LIMIT n OFFSET m}.
 * Rows that tie come in another order each time, as they may in Doris.
 */
record PageQuery(Cluster cluster, Tokens tokens, String database) {
  private record Item(String column, boolean asText) {}

  Result run() {
    List<Item> items = new ArrayList<>();
    List<String> names = new ArrayList<>();
    do {
      items.add(item());
      tokens.expect("AS");
      names.add(tokens.name());
    } while (tokens.accept(","));
    tokens.expect("FROM");
    Table table = TableName.parse(tokens, database).find(cluster);
    tokens.expect("t");
    List<List<Object>> rows = new ArrayList<>(table.storage.rows());
    if (tokens.accept("WHERE")) {
      int column = position(table, item());
      tokens.expect(">", "=");
      Object least =
          new Casts(cluster.settings)
              .cast(tokens.literal(), table.definition.columns().get(column).type());
      rows.removeIf(row -> row.get(column) == null || Values.compare(row.get(column), least) < 0);
    }
    tokens.expect("ORDER", "BY");
    Comparator<List<Object>> order = Comparator.comparing(value(table, item()), Values::compare);
    while (tokens.accept(",")) {
      order = order.thenComparing(value(table, item()), Values::compare);
    }
    tokens.expect("LIMIT");
    int limit = tokens.integer();
    tokens.expect("OFFSET");
    int offset = tokens.integer();
    tokens.end();
    Collections.shuffle(rows, new Random(Objects.hash(cluster.settings.seed, limit, offset)));
    rows.sort(order);
    List<Function<List<Object>, Object>> cells =
        items.stream().map(item -> value(table, new Item(item.column(), true))).toList();
    return Result.ofText(
        names,
        rows.stream()
            .skip(offset)
            .limit(limit)
            .map(row -> cells.stream().map(cell -> cell.apply(row)).toList())
            .toList());
  }

  private Item item() {
    boolean cast = tokens.accept("CAST", "(");
    tokens.expect("t", ".");
    String column = tokens.name();
    if (cast) {
      tokens.expect("AS", "STRING", ")");
    }
    return new Item(column, cast);
  }

  private Function<List<Object>, Object> value(Table table, Item item) {
    int column = position(table, item);
    Type type = table.definition.columns().get(column).type();
    if (!item.asText()) {
      return row -> row.get(column);
    }
    boolean rounds = cluster.settings.release.roundsFloats();
    return row ->
        Rendering.text(rounds ? Rendering.rounded(row.get(column)) : row.get(column), type);
  }

  private static int position(Table table, Item item) {
    List<Column> columns = table.definition.columns();
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).name().equalsIgnoreCase(item.column()))
        .findFirst()
        .orElseThrow(() -> new DorisException("Unknown column '" + item.column() + "'"));
  }
}
