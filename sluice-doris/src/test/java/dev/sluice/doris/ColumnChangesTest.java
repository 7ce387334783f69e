package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.testkit.doris.Fault;
import dev.sluice.testkit.doris.SchemaShape;
import dev.sluice.testkit.doris.SqlAccess;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnChangesTest extends TableFixture {
  private void deliverFirstRow() {
    keyed("a", "string", "b", "string", "n", "int");
    add(1L, "a1", "b1", 1);
    deliver();
  }

  private void rename(String from, String to) {
    table.updateSchema().renameColumn(from, to).commit();
  }

  private void swap() {
    rename("a", "spare");
    rename("b", "a");
    rename("spare", "b");
  }

  private void widen(String column, String type) {
    table.updateSchema().updateColumn(column, type(type).asPrimitiveType()).commit();
  }

  @ParameterizedTest
  @EnumSource
  void addedRenamedAndMovedColumnsFollow(DorisSink.Format format) {
    sink.format(format);
    deliverFirstRow();
    table
        .updateSchema()
        .renameColumn("a", "c")
        .renameColumn("id", "key")
        .addColumn("d", type("date"))
        .moveFirst("n")
        .commit();
    add(2, 2L, "a2", "b2", LocalDate.EPOCH);
    assertThat(deliver()).isOne();
    assertThat(arrived("key", "c", "b", "n", "d"))
        .containsExactly("1|a1|b1|1|null", "2|a2|b2|2|1970-01-01");
  }

  @Test
  void changeOfCaseKeepsTheColumn() {
    deliverFirstRow();
    rename("a", "A");
    add(2L, "a2");
    deliver();
    assertThat(arrived("id", "a")).containsExactly("1|a1", "2|a2");
  }

  @ParameterizedTest
  @EnumSource
  void widenedColumnsFollow(SchemaShape shape) {
    doris.settings().schemaShape(shape);
    keyed(
        "n",
        "int",
        "f",
        "float",
        "d",
        "decimal(5,2)",
        "ns",
        Types.ListType.ofOptional(100, type("int")));
    add(1L, 1, 0.1f, new BigDecimal("1.25"), List.of(1));
    deliver();
    widen("n", "long");
    widen("f", "double");
    widen("d", "decimal(30,2)");
    add(2L, 1L << 40, 0.1, new BigDecimal("12345678901234567890.25"), List.of(2));
    assertThat(deliver()).isOne();
    assertThat(arrived("n", "f", "d"))
        .containsExactly(
            "1099511627776|0.1|12345678901234567890.25", "1|" + (double) 0.1f + "|1.25");

    widen("ns.element", "long");
    add(3L, null, null, null, List.of(1L << 40));
    assertStops(this::deliver, ErrorCode.FULL_RELOAD_NEEDED, "\"ns\"");
    reload();
    assertThat(arrived("id", "ns")).containsExactly("1|[1]", "2|[2]", "3|[1099511627776]");
  }

  @Test
  void widenedKeyNeedsAReload() {
    create(new Schema(List.of(NestedField.required(1, "id", type("int"))), Set.of(1)));
    add(1);
    deliver();
    widen("id", "long");
    add(1L << 40);
    assertStops(this::deliver, ErrorCode.DDL_NEEDED, "--full-reload");
    reload();
    assertThat(arrived("id")).containsExactly("1", "1099511627776");
  }

  @Test
  void floatInATextColumnKeepsItsValueWhenWidened() {
    keyed("f", "float");
    sink.columnType("f", "STRING");
    add(1L, 0.1f);
    deliver();
    widen("f", "double");
    add(2L, 0.1);
    deliver();
    assertThat(arrived().stream().map(row -> Double.parseDouble((String) row.get("f"))).toList())
        .containsExactly((double) 0.1f, 0.1);
  }

  @Test
  void relaxedColumnOfAUsersTableFollows() {
    create(new Schema(List.of(ID, NestedField.required(2, "v", type("string"))), Set.of(1)));
    createTarget("id BIGINT, v VARCHAR(9) NOT NULL DEFAULT 'it\\'s'", "UNIQUE", "id");
    add(1L, "a");
    deliver();
    table.updateSchema().makeColumnOptional("v").commit();
    add(2L, null);
    deliver();
    assertThat(arrived("id", "v")).containsExactly("1|a", "2|null");
    assertThat(definition()).contains("`v` varchar(9) NULL DEFAULT \"it's\"");
  }

  @Test
  void sortKeyMayBeRelaxedAndDropped() {
    keyless("v", "int");
    add(1L, 1);
    deliver();
    table.updateSchema().makeColumnOptional("id").commit();
    add(null, 2);
    deliver();
    table.updateSchema().deleteColumn("id").commit();
    add(3);
    deliver();
    assertThat(arrived("v", "id")).containsExactly("1|1", "2|null", "3|null");
  }

  @Test
  void requiredSortKeyMayBeDropped() {
    keyless("v", "int");
    add(1L, 1);
    deliver();
    table.updateSchema().deleteColumn("id").commit();
    add(2);
    deliver();
    assertThat(arrived("v", "id")).containsExactly("1|1", "2|null");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void columnAddedUnderADroppedNameStartsEmpty(boolean deliveredBetween) {
    deliverFirstRow();
    table.updateSchema().deleteColumn("a").commit();
    add(2L, "b2", 2);
    if (deliveredBetween) {
      deliver();
    }
    table.updateSchema().addColumn("a", type("int")).commit();
    add(3L, "b3", 3, 33);
    deliver();
    assertThat(arrived("id", "a", "a_old_2"))
        .containsExactly("1|null|a1", "2|null|null", "3|33|null");
  }

  @Test
  void columnThatIsNoLongerExcludedNeedsAReload() {
    keyed("a", "string");
    sink.exclude("a");
    add(1L, "a1");
    deliver();
    rename("a", "b");
    add(2L, "a2");
    assertStops(this::deliver, ErrorCode.FULL_RELOAD_NEEDED, "\"b\"");
    reload();
    assertThat(arrived("id", "b")).containsExactly("1|a1", "2|a2");
  }

  @Test
  void excludeCannotBeLeftOutHalfwayThroughAWindow() {
    keyed("a", "string");
    createTarget("id BIGINT, a STRING", "UNIQUE", "id");
    append(List.of(row(1L, "a1"), row(2L, "a2")));
    sink.exclude("a").retries(0);
    doris.chooseFaults(load -> load.label().endsWith("_c1") ? Fault.NO_MASTER : Fault.NONE);
    assertStops(
        () -> deliver(DeliveryOptions.builder().chunkSize(new ByteSize(1))),
        ErrorCode.TARGET_FAILED,
        "_c1");
    assertThat(arrived("id", "a")).containsExactly("1|null");

    doris.chooseFaults(load -> Fault.NONE);
    sink = newSink();
    assertStops(this::deliver, ErrorCode.FULL_RELOAD_NEEDED, "\"a\"", "--exclude");
    reload();
    assertThat(arrived("id", "a")).containsExactly("1|a1", "2|a2");
  }

  /** The swap takes three statements, and the other changes one each. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5})
  void lostReplyToAnyStatementIsSurvived(int lost) {
    deliverFirstRow();
    swap();
    widen("n", "long");
    table.updateSchema().addColumn("c", type("int")).commit();
    add(2L, "a2", "b2", 1L << 40, 5);
    AtomicInteger statements = new AtomicInteger();
    doris.dropSqlReply(
        sql ->
            sql.matches("ALTER TABLE \\S+ \\w+ COLUMN .*") && statements.incrementAndGet() == lost);

    assertStops(this::deliver, ErrorCode.NETWORK_ERROR, "Running again is safe");
    deliver();
    assertThat(arrived("id", "b", "a", "n", "c"))
        .containsExactly("1|a1|b1|1|null", "2|a2|b2|1099511627776|5");
    assertThat(arrived().get(0)).hasSize(5);
  }

  @Test
  void swapWithoutRightsFollowsThePrintedStatements() {
    deliverFirstRow();
    doris.settings().sqlAccess(SqlAccess.SELECT_ONLY);
    swap();
    add(2L, "a2", "b2", 2);
    runPrinted(assertStops(this::deliver, ErrorCode.DDL_NEEDED, "MODIFY COMMENT"));
    for (int round = 0; round < 2; round++) {
      runPrinted(assertStops(this::deliver, ErrorCode.DDL_NEEDED, "RENAME COLUMN"));
    }
    deliver();
    assertThat(arrived("id", "b", "a")).containsExactly("1|a1|b1", "2|a2|b2");
  }

  @Test
  void swapIsNotRepeatedAfterSomeoneRunsThePlansStatements() {
    deliverFirstRow();
    swap();
    add(2L, "a2", "b2", 2);
    plannedStatements().stream().filter(sql -> !sql.startsWith("--")).forEach(doris::sql);
    assertStops(this::deliver, ErrorCode.FULL_RELOAD_NEEDED, "lack the column");
    reload();
    assertThat(arrived("id", "b", "a")).containsExactly("1|a1|b1", "2|a2|b2");
  }

  @Test
  void cancelledChangeStopsTheWindowAndIsTriedAgain() {
    deliverFirstRow();
    widen("n", "long");
    add(2L, "a2", "b2", 1L << 40);
    doris.cancelNextSchemaChange("the disk is full");
    assertStops(
        this::deliver, ErrorCode.DDL_NEEDED, "the disk is full", "MODIFY COLUMN `n` BIGINT");
    assertThat(arrived("id")).containsExactly("1");
    deliver();
    assertThat(arrived("id", "n")).containsExactly("1|1", "2|1099511627776");
  }

  @Test
  void reloadFollowsASwapAndKeepsTheUsersLayout() {
    keyed("a", "string", "b", "int");
    createTarget("id BIGINT, a VARCHAR(9), b INT", "UNIQUE", "id");
    add(1L, "a1", 1);
    deliver();
    swap();
    reload();
    assertThat(arrived("id", "b", "a")).containsExactly("1|a1|1");
    assertThat(definition()).contains("`b` varchar(9)");
  }

  @Test
  void newFieldTakesOverOnlyAnEmptyColumn() {
    keyed("a", "string");
    add(1L, "a1");
    deliver();
    doris.sql("ALTER TABLE shop.orders ADD COLUMN b INT NULL DEFAULT '7'");
    doris.sql("ALTER TABLE shop.orders ADD COLUMN c INT NULL");
    doris.settle();
    table.updateSchema().addColumn("b", type("int")).addColumn("c", type("int")).commit();
    add(2L, "a2", 20, 200);
    deliver();
    assertThat(arrived("id", "b", "c", "c_old_4"))
        .containsExactly("1|null|null|missing", "2|20|200|missing");
    assertThat(arrived("b_old_3")).containsOnly("7");
  }
}
