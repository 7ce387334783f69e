package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.doris.SchemaShape;
import dev.sluice.testkit.doris.SqlAccess;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExactValuesTest extends TableFixture {
  private static final List<String> PRIMITIVES =
      List.of(
          "string",
          "boolean",
          "int",
          "long",
          "float",
          "double",
          "decimal(1,0)",
          "decimal(7,7)",
          "decimal(9,2)",
          "decimal(12,8)",
          "decimal(18,0)",
          "decimal(18,18)",
          "decimal(19,4)",
          "decimal(38,10)",
          "decimal(38,38)",
          "date",
          "time",
          "timestamp",
          "timestamptz",
          "timestamp_ns",
          "timestamptz_ns",
          "uuid",
          "fixed[5]",
          "binary");

  private int lastId = 1000;
  private boolean readsBack = true;
  private Predicate<String> misread = detail -> false;

  /** What arrives exactly must also be read back as equal. */
  @Override
  long deliver() {
    long rows = super.deliver();
    if (readsBack) {
      assertThat(verify().findings()).allMatch(each -> misread.test(each.detail()));
    }
    return rows;
  }

  private void keyedWith(Stream<Type> types) {
    List<Object> columns = new ArrayList<>();
    types.forEach(type -> columns.addAll(List.of("c" + columns.size(), type)));
    keyed(columns.toArray());
  }

  /** Appends samples, which stream, then more beside a delete, which go through the sorter. */
  private void assertSamplesArrive(int count) {
    Random random = new Random(count);
    List<NestedField> columns = table.schema().columns();
    List<Record> rows = new ArrayList<>();
    for (int number = 0; number < 2 * count; number++) {
      Record row = row((long) number);
      for (int i = 1; i < columns.size(); i++) {
        row.set(i, Samples.value(columns.get(i).type(), number % count, random));
      }
      rows.add(row);
    }
    append(rows.subList(0, count));
    deliver();
    append(rows.subList(count, 2 * count));
    delete(count - 1);
    rows.remove(count - 1);
    deliver();

    Map<Object, Map<String, Object>> byId =
        arrived().stream().collect(Collectors.toMap(row -> row.get("id"), row -> row));
    assertThat(byId).hasSameSizeAs(rows);
    for (Record row : rows) {
      for (NestedField column : columns) {
        assertThat(byId.get(row.get(0)).get(column.name()))
            .as("%s in row %s", column, row.get(0))
            .isEqualTo(Samples.stored(column.type(), row.getField(column.name())));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyPrimitiveArrives(DorisSink.Format format) {
    sink.format(format);
    keyedWith(Stream.concat(PRIMITIVES.stream(), Stream.of("unknown")).map(TableFixture::type));
    assertSamplesArrive(600);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyPrimitiveArrivesInsideNestedValues(boolean oldSplitter) {
    // Doris escapes nothing in a nested string, and one sample has a quote and a delimiter.
    misread = detail -> detail.contains("\\\",\\\":");
    doris
        .settings()
        .oldNestedSplitter(oldSplitter)
        .schemaShape(oldSplitter ? SchemaShape.OLD : SchemaShape.NEW);
    Type text = type("string");
    keyedWith(
        Stream.concat(
            PRIMITIVES.stream()
                .map(TableFixture::type)
                .flatMap(type -> Stream.of(list(type), map(type, type))),
            Stream.of(
                struct(PRIMITIVES.stream().map(TableFixture::type)),
                struct(Stream.of(text)),
                list(list(text)),
                map(text, list(struct(Stream.of(text, map(type("timestamp"), text))))))));
    assertSamplesArrive(60);
  }

  private Type list(Type element) {
    return Types.ListType.ofOptional(++lastId, element);
  }

  private Type map(Type key, Type value) {
    return Types.MapType.ofOptional(++lastId, ++lastId, key, value);
  }

  private Type struct(Stream<Type> types) {
    return Types.StructType.of(
        types.map(type -> NestedField.optional(++lastId, "f" + lastId, type)).toList());
  }

  @Test
  void daysAcrossFourCenturiesArrive() {
    create(new Schema(NestedField.required(1, "day", type("date"))));
    // A step of 13 days reaches every day of the year, in leap years and others.
    List<LocalDate> days =
        LocalDate.of(1800, 1, 1).datesUntil(LocalDate.of(2201, 1, 1), Period.ofDays(13)).toList();
    append(days.stream().map(day -> row(day)).toList());
    deliver();
    assertThat(arrived("day")).isEqualTo(days.stream().map(LocalDate::toString).toList());
  }

  @ParameterizedTest
  @EnumSource
  void rowsThatLookEmptyOrMarkedArrive(DorisSink.Format format) {
    sink.format(format);
    create(new Schema(NestedField.optional(1, "text", type("string"))));
    List<String> texts = Arrays.asList("\uFEFFfirst", "", null, "\\N", "\n", "\r", "\\", "");
    append(texts.stream().map(text -> row(text)).toList());
    deliver();
    assertThat(arrived().stream().map(row -> row.get("text")).toList()).isEqualTo(texts);
  }

  @Test
  void shapesArriveAsHex() {
    keyed("place", "geometry", "area", "geography");
    byte[] point = HexFormat.of().parseHex("0101000000000000000000f03f0000000000000040");
    add(1L, ByteBuffer.wrap(point), ByteBuffer.wrap(point));
    deliver();
    assertThat(arrived("place", "area"))
        .containsExactly(HexFormat.of().formatHex(point) + "|" + HexFormat.of().formatHex(point));
  }

  @Test
  void variantsArriveAsJson() {
    // Doris shows the strings inside a list without escapes.
    readsBack = false;
    keyed("doc", "variant", "docs", list(type("variant")));
    VariantMetadata names = Variants.metadata("big", "day", "text");
    ShreddedObject object = Variants.object(names);
    object.put("big", Variants.of(Long.MAX_VALUE));
    object.put("day", Variants.ofIsoDate("2024-02-29"));
    object.put("text", Variants.of("a\"\n水"));
    Variant doc = Variant.of(names, object);
    add(1L, doc, List.of(doc));
    deliver();
    String json = "{\"big\":9223372036854775807,\"day\":\"2024-02-29\",\"text\":\"a\\\"\\n水\"}";
    assertThat(arrived("doc", "docs")).containsExactly(json + "|[" + json + "]");
  }

  @Test
  void nestedValuesArriveAsJsonWhereTheColumnIsTextOrJson() {
    keyed(
        "tags",
        list(type("string")),
        "prices",
        map(type("int"), type("decimal(38,2)")),
        "pairs",
        map(list(type("int")), type("double")));
    sink.columnType("tags", "STRING").columnType("prices", "JSON");
    add(
        1L,
        Arrays.asList("'\"\\", null),
        Map.of(7, new BigDecimal("12345678901234567890.10")),
        Map.of(List.of(1, 2), Double.NaN));
    deliver();
    assertThat(arrived("tags", "prices", "pairs"))
        .containsExactly(
            "[\"'\\\"\\\\\",null]|{\"7\":\"12345678901234567890.10\"}|{\"[1,2]\":\"NaN\"}");
  }

  @ParameterizedTest
  @EnumSource
  void valuesArriveInWiderColumns(DorisSink.Format format) {
    sink.format(format);
    keyed(
        "a",
        "boolean",
        "b",
        "int",
        "c",
        "float",
        "d",
        "date",
        "e",
        "time",
        "f",
        "timestamp_ns",
        "g",
        "decimal(5,2)",
        "h",
        "long");
    createTarget(
        "id LARGEINT, a TINYINT, b DECIMAL(12,2), c DOUBLE, d DATETIME, e BIGINT, f BIGINT, g"
            + " DECIMAL(9,4), h STRING",
        "UNIQUE",
        "id");
    add(
        1L,
        true,
        -5,
        0.1f,
        LocalDate.of(2024, 2, 29),
        LocalTime.ofSecondOfDay(1),
        LocalDateTime.of(1970, 1, 1, 0, 0, 0, 7),
        new BigDecimal("-0.05"),
        9L);
    deliver();
    assertThat(arrived("id", "a", "b", "c", "d", "e", "f", "g", "h"))
        .containsExactly("1|1|-5.00|" + (double) 0.1f + "|2024-02-29T00:00|1000000|7|-0.0500|9");
  }

  @ParameterizedTest
  @CsvSource({"JSON, FULL, NEW", "CSV, FULL, OLD", "JSON, DENIED, OLD", "CSV, DENIED, NEW"})
  void deletesPassColumnsThatAreNotNull(
      DorisSink.Format format, SqlAccess access, SchemaShape shape) {
    sink.format(format);
    keyed(
        "a",
        "boolean",
        "b",
        "decimal(3,3)",
        "c",
        "date",
        "d",
        "timestamp",
        "e",
        "string",
        "f",
        "double");
    createTarget(
        "id BIGINT, a BOOLEAN NOT NULL, b DECIMAL(3,3) NOT NULL, c DATE NOT NULL, d DATETIME(6) NOT"
            + " NULL, e VARCHAR(1) NOT NULL, f DOUBLE NOT NULL",
        "UNIQUE",
        "id");
    doris.settings().sqlAccess(access).schemaShape(shape);
    readsBack = access != SqlAccess.DENIED;
    for (long id = 1; id <= 2; id++) {
      add(
          id,
          true,
          new BigDecimal("0.125"),
          LocalDate.EPOCH,
          LocalDate.EPOCH.atStartOfDay(),
          "x",
          1.5);
    }
    deliverOnTop();
    delete(1);
    deliver();
    assertThat(arrived("id", "b", "e")).containsExactly("2|0.125|x");
  }

  @Test
  void deletesPassNestedColumnsThatAreNotNull() {
    Type pair = struct(Stream.of(type("int")));
    String field = pair.asStructType().fields().get(0).name();
    keyed(
        "a",
        list(type("int")),
        "b",
        map(type("int"), type("int")),
        "c",
        pair,
        "d",
        list(type("int")));
    createTarget(
        "id BIGINT, a ARRAY<INT> NOT NULL, b MAP<INT,INT> NOT NULL, c STRUCT<"
            + field
            + ":INT> NOT NULL, d JSON NOT NULL",
        "UNIQUE",
        "id");
    add(1L, List.of(1), Map.of(1, 2), GenericRecord.create(pair.asStructType()), List.of());
    assertThat(deliver()).isOne();
    delete(1);
    deliver();
    assertThat(arrived()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void deletesFindKeysOfEveryType(DorisSink.Format format) {
    sink.format(format);
    List<NestedField> fields =
        PRIMITIVES.stream()
            .filter(name -> !name.matches("float|double"))
            .map(name -> NestedField.required(++lastId, "k" + lastId, type(name)))
            .toList();
    create(
        new Schema(fields, fields.stream().map(NestedField::fieldId).collect(Collectors.toSet())));
    Random random = new Random(5);
    List<Record> rows =
        IntStream.range(0, 300)
            .mapToObj(
                number ->
                    fields.stream()
                        .map(field -> Samples.value(field.type(), number, random))
                        .toList())
            .filter(values -> !values.contains(null))
            .map(values -> row(values.toArray()))
            .toList();
    append(rows);
    deliver();
    assertThat(arrived()).hasSameSizeAs(rows).isNotEmpty();
    table.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    deliver();
    assertThat(arrived()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void namesStayText(DorisSink.Format format) {
    sink.format(format);
    List<String> names =
        new ArrayList<>(
            List.of(
                "价格",
                "Größe",
                "a b",
                "a,b",
                "x=1",
                "it's",
                "say \"so\"",
                "back\\",
                "%s",
                "select",
                "); DROP TABLE orders; --",
                "/*"));
    if (format == DorisSink.Format.JSON) {
      names.addAll(List.of("a.b", "tick`", "a` INT, `b", "line\r\nlabel: other"));
    }
    keyed(names.stream().flatMap(name -> Stream.of(name, "string")).toArray());
    for (long id = 1; id <= 2; id++) {
      add(Stream.concat(Stream.of(id), names.stream()).toArray());
    }
    deliver();
    delete(1);
    table
        .updateSchema()
        .renameColumn("select", "'; SELECT 1")
        .addColumn("ü\"", type("int"))
        .commit();
    deliver();

    Map<String, Object> expected = new HashMap<>(Map.of("id", 2L));
    names.forEach(name -> expected.put(name.equals("select") ? "'; SELECT 1" : name, name));
    expected.put("ü\"", null);
    assertThat(arrived()).containsExactly(expected);
  }
}
