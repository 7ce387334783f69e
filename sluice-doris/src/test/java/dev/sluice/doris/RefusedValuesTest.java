package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.testkit.doris.Request;
import dev.sluice.testkit.doris.SchemaShape;
import dev.sluice.testkit.doris.SqlAccess;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class RefusedValuesTest extends TableFixture {
  private static final Type TEXTS = Types.ListType.ofOptional(100, Types.StringType.get());

  private void assertRefused(String why) {
    assertStops(
        this::deliverOnTop,
        ErrorCode.VALUE_REFUSED,
        "id=\"42\"",
        "column \"v\"",
        why,
        "--exclude",
        "--column-type");
    assertThat(arrived()).isEmpty();
  }

  static Stream<Arguments> unfit() {
    return Stream.of(
        arguments("date", "DATE", LocalDate.of(10_000, 1, 1), "0000 to 9999"),
        arguments("date", "DATE", LocalDate.of(-1, 12, 31), "0000 to 9999"),
        arguments("date", "DATE", LocalDate.of(0, 2, 29), "0000 to 9999"),
        arguments("timestamp", "DATETIME(6)", LocalDateTime.of(10_000, 1, 1, 0, 0), "0000 to 9999"),
        arguments(
            "timestamp",
            "DATETIME(3)",
            LocalDateTime.of(1969, 1, 1, 0, 0, 0, 1000),
            "finer fraction"),
        arguments(
            "timestamp_ns",
            "DATETIME(6)",
            LocalDateTime.of(2024, 1, 1, 0, 0, 0, 1),
            "finer fraction"),
        arguments("long", "INT", 1L << 31, "out of the range"),
        arguments("int", "DECIMAL(4,2)", -100, "out of the range"),
        arguments("decimal(9,3)", "DECIMAL(9,2)", new BigDecimal("1.005"), "more digits"),
        arguments("decimal(9,2)", "DECIMAL(4,2)", new BigDecimal("100.00"), "more digits"),
        arguments("string", "VARCHAR(5)", "水闸", "takes 6 bytes"),
        arguments("string", "VARCHAR(5)", "sixsix", "takes 6 bytes"),
        arguments(
            "string",
            "STRING",
            org.junit.jupiter.api.Named.of("over 1 MiB", "x".repeat((1 << 20) + 1)),
            "--max-string-size"),
        arguments("binary", "VARCHAR(5)", ByteBuffer.allocate(3), "takes 6 bytes"),
        arguments("string", "STRING NOT NULL", null, "NOT NULL"),
        arguments(TEXTS, "ARRAY<STRING>", List.of("it's \"so\""), "both kinds of quote"),
        arguments(TEXTS, "ARRAY<VARCHAR(2)>", List.of("abc"), "takes 3 bytes"),
        arguments(
            Types.ListType.ofOptional(100, type("double")),
            "ARRAY<DOUBLE>",
            List.of(Double.NaN),
            "NaN"),
        arguments(
            Types.MapType.ofOptional(100, 101, type("date"), type("int")),
            "MAP<DATE,INT>",
            Map.of(LocalDate.of(10_000, 1, 1), 1),
            "0000 to 9999"),
        arguments(
            "variant",
            "JSON",
            Variant.of(
                Variants.emptyMetadata(), Variants.of(new BigDecimal("0.12345678901234567890"))),
            "would round"));
  }

  @ParameterizedTest(name = "{0} into {1}: {3}")
  @MethodSource("unfit")
  void valueThatWouldChangeIsRefusedWithItsKey(
      Object type, String column, Object value, String why) {
    keyed("v", type);
    createTarget("id BIGINT, v " + column, "UNIQUE", "id");
    sink.columnType("v", column.replace(" NOT NULL", ""));
    add(42L, value);
    assertRefused(why);
  }

  @Test
  void textColumnCuresTheRefusal() {
    keyed("v", "date");
    add(42L, LocalDate.of(12_345, 6, 7));
    assertStops(this::deliver, ErrorCode.VALUE_REFUSED, "id=\"42\"");
    doris.sql("DROP TABLE shop.orders");
    sink.columnType("v", "STRING");
    deliver();
    assertThat(arrived("v")).containsExactly("+12345-06-07");
  }

  @ParameterizedTest
  @EnumSource
  void nonFiniteFloatOnAnOlderServerIsNamedAndCanBeExcluded(DorisSink.Format format) {
    sink.format(format);
    doris.settings().nonFiniteFloats(false);
    keyed("v", "double");
    append(List.of(row(1L, 1.5), row(42L, Double.NEGATIVE_INFINITY)));
    assertRefused("-Infinity");
    columnsChangeWithinAWindow = true;
    sink.exclude("v");
    deliver();
    assertThat(arrived("id", "v")).containsExactly("1|null", "42|null");
  }

  @Test
  void nullIsNamedWhereDorisDoesNotShowNotNull() {
    keyed("v", "int");
    createTarget("id BIGINT, v INT NOT NULL", "UNIQUE", "id");
    doris.settings().sqlAccess(SqlAccess.DENIED).schemaShape(SchemaShape.OLD);
    append(List.of(row(1L, 1), row(42L, null)));
    assertRefused("NOT NULL");
  }

  @Test
  void longestStringIsNamedWhereDorisDoesNotShowTheLength() {
    keyed("v", "string");
    createTarget("id BIGINT, v VARCHAR(3)", "UNIQUE", "id");
    doris.settings().sqlAccess(SqlAccess.DENIED);
    append(List.of(row(1L, "a"), row(42L, "abcd"), row(43L, "abc")));
    assertRefused("too long");
  }

  @Test
  void fractionIsRefusedUntilTheUserStatesTheHiddenScale() {
    keyed("v", "timestamp");
    createTarget("id BIGINT, v DATETIME(6)", "UNIQUE", "id");
    doris.settings().sqlAccess(SqlAccess.DENIED);
    add(42L, LocalDateTime.of(2024, 1, 1, 0, 0, 0, 1000));
    assertRefused("does not show how many digits");
    sink.columnType("v", "DATETIME(6)");
    deliverOnTop();
    assertThat(arrived("v")).containsExactly("2024-01-01T00:00:00.000001");
  }

  @Test
  void longerStringsArriveWhereTheClusterAllowsThem() {
    keyed("v", "string");
    doris.settings().maxStringBytes(2 << 20);
    sink.maxStringSize(ByteSize.mebibytes(2));
    String text = "é\"".repeat(500_000);
    add(42L, text);
    deliver();
    assertThat(arrived("v")).isEqualTo(List.of(text));
  }

  @Test
  void csvRefusesNestedColumnsAndNamesThatCannotGoInAHeader() {
    keyed("tags", TEXTS, "a\r\nlabel: other", "int");
    add(1L, List.of("a"), 1);
    sink.format(DorisSink.Format.CSV);
    assertStops(this::deliver, ErrorCode.UNSUPPORTED, "tags", "--format");
    sink.exclude("tags");
    assertStops(this::deliver, ErrorCode.UNSUPPORTED, "label: other", "--format");
    assertThat(doris.requests()).noneMatch(Request::isLoad);
  }
}
