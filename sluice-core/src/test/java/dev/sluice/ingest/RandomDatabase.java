package dev.sluice.ingest;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Three tables in maps, which take random changes and write them to a log. */
final class RandomDatabase {
  static final TableIdentifier ORDERS = TableIdentifier.of("db", "orders");
  static final TableIdentifier ITEMS = TableIdentifier.of("db", "items");
  static final TableIdentifier CLICKS = TableIdentifier.of("db", "clicks");
  private static final int NOTE = 2;

  /** An event, which is given the ingestion's writer for each form of a table. */
  interface Event {
    void apply(Ingestion ingestion, Function<SourceTable, TableWriter> writers);
  }

  final List<Event> log = new ArrayList<>();
  private final Random random;
  private final int keys;
  private final List<Model> tables = new ArrayList<>();

  private static final class Model {
    private SourceTable source;
    private final Map<Long, Record> rows = new TreeMap<>();
  }

  RandomDatabase(Random random, int keys) {
    this.random = random;
    this.keys = keys;
    List<NestedField> common =
        IngestFixture.source("id long, region string, note string, quantity int")
            .schema()
            .columns();
    List<NestedField> nested = new ArrayList<>(common);
    nested.add(
        NestedField.optional(5, "tags", Types.ListType.ofOptional(6, Types.StringType.get())));
    create(ORDERS, common, List.of("id"));
    create(ITEMS, nested, List.of("id"));
    create(CLICKS, common, List.of());
  }

  private void create(TableIdentifier name, List<NestedField> columns, List<String> key) {
    Model table = new Model();
    table.source = SourceTable.of(name, new Schema(columns), key, SourceTable.Columns.ORDERED);
    tables.add(table);
  }

  void write(int events) {
    for (int end = log.size() + events; log.size() < end; ) {
      Model table = tables.get(Math.min(random.nextInt(3), random.nextInt(3)));
      // Two lanes, as two partitions of a topic would be.
      Position position =
          new Position(table == tables.get(1) ? "b" : "a", log.size() / 3, log.size() % 3);
      int rare = random.nextInt(events);
      if (rare == 0) {
        alter(table);
      } else if (rare == 1 && random.nextInt(3) == 0) {
        table.rows.clear();
        TableIdentifier name = table.source.name();
        log.add((ingestion, writers) -> ingestion.truncate(position, name));
      } else {
        change(table, position);
      }
    }
  }

  private void alter(Model table) {
    Schema old = table.source.schema();
    List<NestedField> columns = new ArrayList<>(old.columns());
    if (random.nextBoolean()) {
      columns.set(3, NestedField.optional(4, "quantity", Types.LongType.get()));
    } else {
      columns.add(
          NestedField.optional(
              old.highestFieldId() + 1, "added" + columns.size(), Types.LongType.get()));
    }
    SourceTable source =
        SourceTable.of(
            table.source.name(),
            new Schema(columns),
            table.source.key(),
            SourceTable.Columns.ORDERED);
    table.source = source;
    log.add((ingestion, writers) -> ingestion.pass(new Position("ddl", columns.size(), 0)));
  }

  private void change(Model table, Position position) {
    SourceTable source = table.source;
    long id = source.key().isEmpty() ? log.size() : random.nextInt(keys);
    Record old = table.rows.get(id);
    Record key = IngestFixture.row(source, id);
    int kind = source.key().isEmpty() ? 9 : random.nextInt(10);
    if (kind < 2) {
      table.rows.remove(id);
      log.add((ingestion, writers) -> writers.apply(source).delete(position, key));
    } else if (kind < 8 && old != null) {
      long newId = random.nextInt(30) == 0 ? random.nextInt(keys) : id;
      Set<Integer> unchanged = kind < 5 ? Set.of(NOTE) : Set.of();
      Record sent = row(source, newId);
      table.rows.remove(id);
      table.rows.put(
          newId,
          unchanged.isEmpty() ? sent : sent.copy(Collections.singletonMap("note", old.get(NOTE))));
      Record before = newId != id || random.nextBoolean() ? key : null;
      log.add(
          (ingestion, writers) -> writers.apply(source).update(position, before, sent, unchanged));
    } else {
      Record row = row(source, id);
      table.rows.put(id, row);
      log.add((ingestion, writers) -> writers.apply(source).insert(position, row));
    }
  }

  private Record row(SourceTable source, long id) {
    Record row =
        IngestFixture.row(
            source,
            id,
            random.nextInt(8) == 0 ? null : "r" + random.nextInt(3),
            log.size() + "é".repeat(random.nextInt(600)));
    for (int i = NOTE + 1; i < row.size(); i++) {
      row.set(
          i,
          switch (source.schema().columns().get(i).type().typeId()) {
            case INTEGER -> (Object) random.nextInt();
            case LONG -> (Object) random.nextLong();
            default -> Arrays.asList("t" + random.nextInt(9), null);
          });
    }
    return row;
  }

  List<String> rows(TableIdentifier name) {
    return texts(
        tables.stream()
            .filter(table -> table.source.name().equals(name))
            .findFirst()
            .orElseThrow()
            .rows
            .values());
  }

  /** Without their NULLs, so that a column which was added later makes no difference. */
  static List<String> texts(Collection<Record> rows) {
    return rows.stream()
        .map(
            row ->
                row.struct().fields().stream()
                    .map(NestedField::name)
                    .filter(name -> row.getField(name) != null)
                    .map(name -> name + "=" + row.getField(name))
                    .collect(Collectors.joining(",")))
        .map(text -> text.replace("éééééééééé", "+"))
        .sorted()
        .toList();
  }
}
