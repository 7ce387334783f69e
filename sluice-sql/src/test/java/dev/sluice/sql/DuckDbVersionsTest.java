package dev.sluice.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Progress;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.TaggedRows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Which versions of DuckDB can open a delivered file. */
class DuckDbVersionsTest extends DuckDbFixture {
  private static final String STORAGE =
      "SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 'd'";

  /** The versions print these differently. */
  private static final Map<String, String> COMPARED =
      Map.of(
          "timestamptz",
          "epoch_us(%s)",
          "timestamp_ns",
          "epoch_ns(%s)",
          "timestamptz_ns",
          "epoch_ns(%s)");

  private int windows;

  @BeforeEach
  void nameTheFileUnlikeTheSchema() {
    database = folder.resolve("analytics.duckdb");
  }

  @Test
  void aNewFileKeepsTheOldStorageVersion() throws SQLException {
    loadById("id,n\n1,a\n");
    deliver();
    load("id,n\n1,b\n");
    deliver();
    reload();

    assertThat(sql(STORAGE)).containsExactly("v1.2.0+");
  }

  @Test
  void aFileOfTheNewestVersionIsDeliveredToAndCanBeCopiedIntoTheOld() throws Exception {
    sql("SELECT 1");
    loadById("id,n\n1,a\n");
    deliver();
    assertThat(sql(STORAGE)).containsExactly("v2.0.0+");

    Path copy = folder.resolve("copy.duckdb");
    sql(
        "ATTACH '%s' AS old (STORAGE_VERSION 'v1.2.0'); COPY FROM DATABASE d TO old"
            .formatted(copy));
    Files.move(copy, database, StandardCopyOption.REPLACE_EXISTING);
    load("id,n\n2,b\n");

    assertThat(deliver()).isEqualTo(1);
    assertThat(rows()).containsExactly("1|a", "2|b");
    assertThat(sql(STORAGE)).containsExactly("v1.2.0+");
  }

  /** A column of each type, a list of it, and a struct and a map that hold it. */
  private static Schema everyType() {
    List<NestedField> columns =
        new ArrayList<>(List.of(NestedField.required(1, "id", Types.IntegerType.get())));
    int id = 1;
    for (String text : DuckDbValuesTest.EDGES.keySet()) {
      Type type = Types.fromTypeName(text);
      Type list = Types.ListType.ofOptional(++id, type);
      Type map = Types.MapType.ofOptional(++id, ++id, Types.IntegerType.get(), type);
      Type struct =
          Types.StructType.of(
              NestedField.optional(++id, "l", list), NestedField.optional(++id, "m", map));
      columns.add(NestedField.optional(++id, text, type));
      columns.add(NestedField.optional(++id, "in " + text, struct));
    }
    columns.add(NestedField.optional(++id, TaggedRows.CHANGE_TYPE, Types.StringType.get()));
    return new Schema(columns, Set.of(1));
  }

  private void send(String change, int from, int to, boolean reload) {
    Schema schema = everyType();
    List<Record> rows = new ArrayList<>();
    for (int id = from; id < to; id++) {
      Record row = GenericRecord.create(schema).copy("id", id, TaggedRows.CHANGE_TYPE, change);
      for (String text : DuckDbValuesTest.EDGES.keySet()) {
        List<Object> edges = DuckDbValuesTest.EDGES.get(text);
        int choice = (id + windows) % (edges.size() + 1);
        if (choice < edges.size()) {
          Object value = edges.get(choice);
          row.setField(text, value);
          row.setField(
              "in " + text,
              GenericRecord.create(schema.asStruct().fieldType("in " + text).asStructType())
                  .copy("l", List.of(value), "m", Map.of(id, value)));
        }
      }
      rows.add(row);
    }
    deliverer()
        .deliver(
            TaggedRows.of("test", "p" + windows, "p" + ++windows, schema, rows),
            sink(),
            DeliveryOptions.builder().fullReload(reload).build(),
            Progress.NONE);
  }

  /** The versions print nested values differently, so each part is printed by itself. */
  private static String digestOfEachColumn() {
    return DuckDbValuesTest.EDGES.keySet().stream()
        .flatMap(
            type ->
                Stream.of("\"%s\"", "\"in %s\".l[1]", "map_values(\"in %s\".m)[1]")
                    .map(part -> part.formatted(type))
                    .map(part -> COMPARED.getOrDefault(type, "%s").formatted(part)))
        .map(
            part ->
                "'%1$s ' || count(%1$s) || ' ' || md5(string_agg(id || '=' || %1$s::TEXT, ',' ORDER BY id))"
                    .formatted(part))
        .collect(Collectors.joining(", ", "SELECT unnest([", "]) FROM shop.orders"));
  }

  private void assertTheOldestReadsTheSame(String query) throws Exception {
    List<String> oldest = OldestDuckDb.query(database, query);
    assertThat(oldest).isNotEmpty().doesNotContain("null").containsExactlyElementsOf(sql(query));
  }

  @Test
  @Tag("slow")
  @EnabledIfSystemProperty(named = OldestDuckDb.DRIVER, matches = ".+")
  void theOldestReadsEveryTypeAfterUpdatesDeletesAndAReload() throws Exception {
    send("INSERT", 0, 300, false);
    send("UPDATE_AFTER", 100, 400, false);
    send("DELETE", 50, 150, false);
    assertThat(sql("SELECT count(*) FROM shop.orders")).containsExactly("300");
    assertTheOldestReadsTheSame(digestOfEachColumn());

    send("INSERT", 500, 700, true);
    assertTheOldestReadsTheSame(digestOfEachColumn());
  }

  @Test
  @Tag("slow")
  @EnabledIfSystemProperty(named = OldestDuckDb.DRIVER, matches = ".+")
  void theOldestReadsSeveralRowGroupsAfterChangesOfColumns() throws Exception {
    loadById(
        IntStream.range(0, 130_000)
            .mapToObj(id -> "%d,name %x,%d\n".formatted(id, id * 7919, id % 3))
            .collect(Collectors.joining("", "id,a,b\n", "")));
    deliver();
    lake.table(name)
        .updateSchema()
        .renameColumn("a", "title")
        .addColumn("c", Types.StringType.get())
        .commit();
    load("id,title,b,c\n5,new,9,x\n129999,new,9,y\n");
    deliver();

    assertTheOldestReadsTheSame(
        "SELECT md5(string_agg(concat_ws('|', id, title, b, c), ',' ORDER BY id)) FROM"
            + " shop.orders");
  }
}
