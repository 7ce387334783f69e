package dev.sluice.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.TaggedRows;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableWriter;
import dev.sluice.verify.Verification;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every value arrives exactly, or is refused. */
@Tag("slow")
class DuckDbValuesTest extends DuckDbFixture {
  static final Map<String, List<Object>> EDGES = edges();

  private int lastId = 2;
  private int windows;

  private static Map<String, List<Object>> edges() {
    Map<String, List<Object>> edges = new LinkedHashMap<>();
    edges.put("boolean", List.of(true, false));
    edges.put("int", List.of(Integer.MIN_VALUE, 0, Integer.MAX_VALUE));
    edges.put("long", List.of(Long.MIN_VALUE, 0L, Long.MAX_VALUE));
    edges.put(
        "float",
        List.of(0.1f, -0.0f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN, Float.NEGATIVE_INFINITY));
    edges.put(
        "double",
        List.of(
            0.1, -0.0, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY));
    for (int[] size : new int[][] {{2, 2}, {4, 2}, {9, 2}, {18, 0}, {19, 0}, {38, 10}, {38, 38}}) {
      BigDecimal most = new BigDecimal(new BigInteger("9".repeat(size[0])), size[1]);
      edges.put(
          "decimal(%d,%d)".formatted(size[0], size[1]),
          List.of(most, most.negate(), most.ulp().negate(), most.subtract(most)));
    }
    edges.put(
        "date",
        parsed(LocalDate::parse, "0001-01-01", "1582-10-10", "1969-12-31", "+5881580-07-10"));
    edges.put("time", parsed(LocalTime::parse, "00:00", "00:00:00.000001", "23:59:59.999999"));
    String[] micros = {
      "0001-01-01T00:00",
      "1969-12-31T23:59:59.999999",
      "2024-03-31T02:30:00.000001",
      "+294247-01-10T04:00:54.775806"
    };
    String[] nanos = {
      "1677-09-22T00:00",
      "1969-12-31T23:59:59.999999999",
      "2024-03-31T02:30:00.000000001",
      "2262-04-11T23:47:16.854775806"
    };
    edges.put("timestamp", parsed(LocalDateTime::parse, micros));
    edges.put("timestamptz", parsed(text -> OffsetDateTime.parse(text + "Z"), micros));
    edges.put("timestamp_ns", parsed(LocalDateTime::parse, nanos));
    edges.put("timestamptz_ns", parsed(text -> OffsetDateTime.parse(text + "Z"), nanos));
    edges.put(
        "string",
        List.of("", "NULL", "a\0b", "twelve bytes", " '\"\\\n,]} ", "😀\uFFFD".repeat(50)));
    edges.put(
        "uuid",
        List.of(
            new UUID(0, 0),
            new UUID(-1, -1),
            new UUID(Long.MIN_VALUE, 1),
            new UUID(1, Long.MIN_VALUE)));
    edges.put("fixed[2]", parsed(DuckDbValuesTest::bytes, "0000", "00ff"));
    edges.put(
        "binary", parsed(DuckDbValuesTest::bytes, "", "00ff00", "5c783030", "c3".repeat(300)));
    edges.put("geometry", parsed(DuckDbValuesTest::bytes, "0101000000" + "00".repeat(16)));
    edges.put(
        "variant",
        List.of(
            variant(Variants.ofNull()),
            variant(Variants.of("a\"b")),
            variant(Variants.of(Long.MAX_VALUE))));
    return edges;
  }

  private static List<Object> parsed(Function<String, Object> parser, String... texts) {
    return Arrays.stream(texts).map(parser).toList();
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  private static Variant variant(VariantValue value) {
    return Variant.of(Variants.emptyMetadata(), value);
  }

  static Stream<String> types() {
    return EDGES.keySet().stream();
  }

  private Type listOf(Type element) {
    return Types.ListType.ofOptional(++lastId, element);
  }

  private Type mapOf(Type key, Type value) {
    return Types.MapType.ofOptional(++lastId, ++lastId, key, value);
  }

  private Type structOf(Type first, Type second) {
    return Types.StructType.of(
        Types.NestedField.optional(++lastId, "a \"b\", c's", first),
        Types.NestedField.optional(++lastId, "select", second));
  }

  /** Sends the next window, in which each value's id is its index. */
  private void send(Type type, List<?> values) {
    Schema schema =
        new Schema(
            List.of(
                Types.NestedField.required(1, "id", Types.IntegerType.get()),
                Types.NestedField.optional(2, "v", type),
                Types.NestedField.optional(999, TaggedRows.CHANGE_TYPE, Types.StringType.get())),
            Set.of(1));
    List<Record> records = new ArrayList<>();
    for (Object value : values) {
      Record record = GenericRecord.create(schema);
      record.set(0, records.size());
      record.set(1, value);
      record.set(2, "INSERT");
      records.add(record);
    }
    deliverer()
        .deliver(
            TaggedRows.of("test", "p" + windows, "p" + (windows + 1), schema, records),
            sink(),
            DeliveryOptions.DEFAULTS,
            Progress.NONE);
    windows++;
  }

  /** Text tells apart what equality does not, such as the two zeros. */
  private void assertArrives(Type type, List<?> values, int copies) throws SQLException {
    send(type, Collections.nCopies(copies, values).stream().flatMap(List::stream).toList());
    String expected =
        IntStream.range(0, values.size())
            .mapToObj(i -> "(" + i + ", " + Literals.of(type, values.get(i)) + ")")
            .collect(Collectors.joining(", "));
    assertThat(
            sql(
                "SELECT id, v::TEXT, e::TEXT FROM shop.orders JOIN (VALUES %s) expected(i, e) ON i = id %% %d WHERE v IS DISTINCT FROM e OR v::TEXT <> e::TEXT LIMIT 3"
                    .formatted(expected, values.size())))
        .as("%s", type)
        .isEmpty();
    assertThat(sql("SELECT count(*) FROM shop.orders"))
        .containsExactly("" + copies * values.size());
    assertReadsBack(type, values);
  }

  /** Through a table, whose copy equals it until one value is taken away. */
  private void assertReadsBack(Type type, List<?> values) throws SQLException {
    TableIdentifier copied = TableIdentifier.of("shop", "copied");
    Schema schema =
        new Schema(
            List.of(
                Types.NestedField.required(1, "id", Types.IntegerType.get()),
                Types.NestedField.optional(2, "v", type)),
            Set.of(1));
    lake.catalog().dropTable(copied);
    new Ingester(lake, resources(), folder.resolve("state"))
        .run(
            new EventSource() {
              @Override
              public String id() {
                return UUID.randomUUID().toString();
              }

              @Override
              public void run(Ingestion ingestion) {
                TableWriter writer =
                    ingestion.writer(
                        SourceTable.of(
                            copied, schema, List.of("id"), SourceTable.Columns.CATALOGED));
                for (int i = 0; i < values.size(); i++) {
                  Record row = GenericRecord.create(schema);
                  row.set(0, i);
                  row.set(1, values.get(i));
                  writer.insert(null, row);
                }
                ingestion.commit("", () -> {});
              }
            },
            IngestOptions.builder().formatVersion(3).build(),
            Progress.NONE);
    DuckDbSink sink = DuckDbSink.of(database, copied, memory).withRowsPerThread(1);
    deliverer()
        .deliver(copied, sink, DeliveryOptions.builder().fullReload(true).build(), Progress.NONE);
    assertThat(deliverer().verify(copied, sink, Progress.NONE).findings()).as("%s", type).isEmpty();
    assertThat(sql("SELECT id, v::TEXT FROM shop.copied ORDER BY id"))
        .isEqualTo(sql("SELECT id, v::TEXT FROM shop.orders ORDER BY id LIMIT " + values.size()));
    sql("UPDATE shop.copied SET v = NULL");
    assertThat(deliverer().verify(copied, sink, Progress.NONE).count(Verification.Kind.CHANGED))
        .isEqualTo(values.stream().filter(Objects::nonNull).count());
  }

  @ParameterizedTest
  @MethodSource("types")
  void everyTypeArrivesAloneAndNested(String text) throws SQLException {
    Type type = Types.fromTypeName(text);
    List<Object> values = new ArrayList<>(EDGES.get(text));
    values.add(null);
    assertArrives(type, values, 1);

    database = folder.resolve("nested.duckdb");
    windows = 0;
    Type key = type.isVariantType() ? Types.IntegerType.get() : type;
    Type nested = structOf(structOf(type, listOf(type)), mapOf(key, structOf(type, type)));
    Random random = new Random(text.hashCode());
    assertArrives(nested, Stream.generate(() -> draw(nested, random)).limit(30).toList(), 1);
  }

  /** Twice, because the second window looks at the table that the first one made. */
  @ParameterizedTest
  @MethodSource("seeds")
  void randomNestingArrives(int seed) throws SQLException {
    Random random = new Random(seed);
    Type type = drawType(3, random);
    // More rows than the appender holds at once.
    for (int copies : new int[] {1, 250}) {
      assertArrives(type, Stream.generate(() -> draw(type, random)).limit(20).toList(), copies);
    }
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("sluice.seeds", 4));
  }

  private Type drawType(int depth, Random random) {
    if (depth == 0) {
      return Types.fromTypeName(types().toList().get(random.nextInt(EDGES.size() - 1)));
    }
    return switch (random.nextInt(3)) {
      case 0 -> listOf(drawType(depth - 1, random));
      case 1 -> mapOf(drawType(random.nextInt(depth), random), drawType(depth - 1, random));
      default -> structOf(drawType(depth - 1, random), drawType(random.nextInt(depth), random));
    };
  }

  private static Object draw(Type type, Random random) {
    return random.nextInt(6) == 0 ? null : drawPresent(type, random);
  }

  private static Object drawPresent(Type type, Random random) {
    if (type.isStructType()) {
      Record struct = GenericRecord.create(type.asStructType());
      type.asStructType()
          .fields()
          .forEach(field -> struct.setField(field.name(), draw(field.type(), random)));
      return struct;
    } else if (type.isListType()) {
      return Stream.generate(() -> draw(type.asListType().elementType(), random))
          .limit(random.nextInt(4))
          .toList();
    } else if (type.isMapType()) {
      Map<Object, Object> map = new LinkedHashMap<>();
      for (int i = random.nextInt(4); i > 0; i--) {
        map.put(
            drawPresent(type.asMapType().keyType(), random),
            draw(type.asMapType().valueType(), random));
      }
      return map;
    }
    List<Object> edges =
        EDGES.get(type.toString().replace(" ", "").replaceFirst("^geometry.*", "geometry"));
    return edges.get(random.nextInt(edges.size()));
  }

  @Test
  void aLongListArrives() throws SQLException {
    send(listOf(Types.LongType.get()), List.of(LongStream.range(0, 100_000).boxed().toList()));
    assertThat(sql("SELECT v = range(100000) FROM shop.orders")).containsExactly("true");
  }

  @Test
  void aVariantArrivesAsJson() throws SQLException {
    VariantMetadata names = Variants.metadata("day", "price");
    ShreddedObject object = Variants.object(names);
    object.put("day", Variants.ofIsoDate("2024-02-29"));
    object.put("price", Variants.of(new BigDecimal("12345678901234567890.10")));
    send(Types.VariantType.get(), List.of(Variant.of(names, object)));
    assertThat(rows())
        .containsExactly("0|{\"day\":\"2024-02-29\",\"price\":12345678901234567890.10}");
  }

  @Test
  void anUnknownColumnIsNull() throws SQLException {
    assertArrives(Types.UnknownType.get(), Collections.singletonList(null), 1);
  }

  /** DuckDB would show these as infinity, or could not show them at all. */
  @ParameterizedTest
  @CsvSource({
    "date,2147483647",
    "date,-2147483647",
    "date,-2147483648",
    "timestamp,9223372036854775807",
    "timestamptz,-9223372036854775807",
    "timestamp,-9223372022400000001",
    "timestamp_ns,9223372036854775807",
    "timestamptz_ns,-9223286400000000001"
  })
  void refusesATimeOutsideDuckDbsRange(String text, long number) throws SQLException {
    Type type = Types.fromTypeName(text);
    Object value =
        GenericDataUtil.internalToGeneric(
            type, text.equals("date") ? (Object) (int) number : (Object) number);
    assertRefused(type, value, "range");
    assertRefused(listOf(type), List.of(value), "range");
  }

  @Test
  void refusesMapKeysThatDuckDbTakesForOne() throws SQLException {
    assertRefused(
        mapOf(Types.DoubleType.get(), Types.IntegerType.get()), Map.of(0.0, 1, -0.0, 2), "keys");
  }

  private void assertRefused(Type type, Object value, String why) throws SQLException {
    assertStops(
        () -> send(type, Arrays.asList(null, value)),
        ErrorCode.VALUE_REFUSED,
        "id=\"1\", column \"v\"",
        why,
        "Change the value");
    assertThat(sql("SELECT table_name FROM duckdb_tables()")).isEmpty();
  }

  @Test
  void refusesStructsThatDuckDbCannotDeclare() {
    Type twins =
        Types.StructType.of(
            Types.NestedField.optional(3, "a", Types.LongType.get()),
            Types.NestedField.optional(4, "A", Types.LongType.get()));
    lastId = 4;
    assertStops(
        () -> send(listOf(twins), List.of(List.of())),
        ErrorCode.UNSUPPORTED,
        "differ only in case");
    Type empty = Types.StructType.of();
    assertStops(
        () -> send(empty, List.of(GenericRecord.create(empty.asStructType()))),
        ErrorCode.UNSUPPORTED,
        "without fields");
  }
}
