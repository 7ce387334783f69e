package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.testkit.doris.SchemaShape;
import dev.sluice.testkit.doris.SqlAccess;
import java.util.OptionalLong;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetProbeTest extends TableFixture {
  private String assertMismatch(Runnable delivery, String... words) {
    String message = assertStops(delivery, ErrorCode.TARGET_MISMATCH, words);
    assertThat(doris.requests()).noneMatch(request -> request.isLoad() && request.bodyBytes() > 0);
    return message;
  }

  @ParameterizedTest
  @CsvSource({"NEW, FULL", "OLD, FULL", "NEW, DENIED", "OLD, DENIED"})
  void listsEveryColumnThatDisagrees(SchemaShape shape, SqlAccess access) {
    keyed(
        "fine",
        "string",
        "absent",
        "int",
        "narrow",
        "long",
        "rounded",
        "decimal(12,4)",
        "single",
        "double",
        "parsed",
        "string",
        "sizes",
        Types.ListType.ofOptional(100, type("long")),
        "seconds",
        "timestamp");
    createTarget(
        "id BIGINT, FINE STRING, narrow INT, rounded DECIMAL(12,2), single FLOAT, parsed INT, sizes"
            + " ARRAY<INT>, seconds DATETIME, extra INT NOT NULL, spare INT",
        "UNIQUE",
        "id");
    doris.settings().schemaShape(shape).sqlAccess(access);
    add(1L);

    String message =
        assertMismatch(
            this::deliverOnTop,
            "\"absent\"",
            "\"narrow\"",
            "\"rounded\"",
            "\"single\"",
            "\"parsed\"",
            "\"sizes\"");
    assertThat(message).doesNotContain("fine", "spare");
    assertThat(message.contains("\"seconds\"")).isEqualTo(access == SqlAccess.FULL);
    assertThat(message.contains("\"extra\""))
        .isEqualTo(access == SqlAccess.FULL || shape == SchemaShape.NEW);
  }

  @ParameterizedTest
  @CsvSource({"plain, PLAIN", "öl, ÖL"})
  void columnsBindInAnyOrderAndCase(String name, String spelled) {
    keyed(name, "string", "n", "int");
    createTarget(
        "ID BIGINT, own INT NOT NULL DEFAULT '7', N INT, `" + spelled + "` STRING", "UNIQUE", "ID");
    add(1L, "a", 2);
    deliver();
    assertThat(arrived("ID", "own", "N", spelled)).containsExactly("1|7|2|a");
  }

  @ParameterizedTest
  @CsvSource({"a, A", "i, ı", "σ, ς", "a, __DORIS_DELETE_SIGN__"})
  void refusesNamesThatDorisCannotTellApartOrReserves(String first, String second) {
    keyed(first, "int", second, "int");
    createTarget("id BIGINT, `" + first + "` INT", "UNIQUE", "id");
    add(1L, 1, 2);
    assertMismatch(this::deliver, '"' + second + '"', "--exclude");
  }

  @ParameterizedTest
  @ValueSource(strings = {"STRUCT<b:INT,a:INT>", "STRUCT<a:INT>", "MAP<INT,INT>"})
  void refusesAStructOfOtherFields(String column) {
    keyed(
        "v",
        Types.StructType.of(
            NestedField.optional(100, "a", type("int")),
            NestedField.optional(101, "b", type("int"))));
    createTarget("id BIGINT, v " + column, "UNIQUE", "id");
    assertMismatch(this::deliver, "\"v\"", "STRUCT<`a`:INT,`b`:INT>");
  }

  @Test
  void refusesJsonInsideANestedColumn() {
    keyed("v", Types.ListType.ofOptional(100, type("variant")));
    sink.columnType("v", "ARRAY<JSON>");
    assertMismatch(this::deliver, "\"v\"", "ARRAY<STRING>");
  }

  @Test
  void refusesAnAggregateTable() {
    keyed("n", "long");
    createTarget("id BIGINT, n BIGINT SUM", "AGGREGATE", "id");
    add(1L, 1L);
    assertMismatch(this::deliver, "aggregate");
  }

  @ParameterizedTest
  @CsvSource({"UNIQUE, APPEND", "DUPLICATE, UPSERT"})
  void refusesTheOtherMode(String model, DeliveryMode mode) {
    keyed("n", "long");
    createTarget("id BIGINT, n BIGINT", model, "id");
    add(1L, 1L);
    assertMismatch(() -> deliver(DeliveryOptions.builder().mode(mode)), mode.toString());
  }

  @ParameterizedTest
  @CsvSource({"NEW, FULL", "OLD, FULL", "NEW, DENIED", "OLD, DENIED"})
  void refusesAnotherKey(SchemaShape shape, SqlAccess access) {
    keyed("n", "long", "v", "int");
    createTarget("id BIGINT, n BIGINT, v INT", "UNIQUE", "id, n");
    doris.settings().schemaShape(shape).sqlAccess(access);
    add(1L, 1L, 1);
    assertMismatch(
        () -> deliver(DeliveryOptions.builder().fromSnapshot(OptionalLong.empty())), "--key");
  }

  @ParameterizedTest
  @EnumSource
  void refusesASequenceColumn(SqlAccess access) {
    keyed("n", "long");
    createTarget(
        "id BIGINT, n BIGINT", "UNIQUE", "id", "PROPERTIES ('function_column.sequence_col' = 'n')");
    doris.settings().sqlAccess(access);
    add(1L, 1L);
    assertMismatch(this::deliverOnTop, "sequence column");
    assertMismatch(this::deliverOnTop, "sequence column");
  }

  @Test
  void refusesToExcludeTheKey() {
    keyed("n", "long");
    sink.exclude("ID");
    assertMismatch(this::deliver, "\"id\"", "part of the key");
  }
}
