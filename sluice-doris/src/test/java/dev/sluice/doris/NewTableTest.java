package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.doris.SqlAccess;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NewTableTest extends TableFixture {
  @Test
  void takesTheUsersOptions() {
    create(
        new Schema(
            List.of(
                NestedField.required(2, "note", type("string")),
                NestedField.optional(3, "secret", type("string")),
                ID,
                NestedField.required(4, "day", type("date"))),
            Set.of(1, 4)));

    doris.settings().backendCount(1);
    sink.replication(1)
        .buckets(7)
        .partitions("AUTO PARTITION BY RANGE (date_trunc(day, 'month')) ()")
        .columnType("NOTE", "varchar(20)")
        .exclude("Secret");
    add("a", "hidden", 1L, LocalDate.EPOCH);
    deliver();

    assertThat(definition())
        .contains(
            "UNIQUE KEY(`id`, `day`)",
            "AUTO PARTITION BY RANGE(`day`)",
            "BUCKETS 7",
            "default: 1",
            "`note` varchar(20) NULL")
        .doesNotContain("secret");
    assertThat(arrived("id", "day", "note")).containsExactly("1|1970-01-01|a");
  }

  @Test
  void withNoKeyKeepsEveryCopyAndSortsByThePartitionColumn() {
    keyless("day", "date", "month", "int");
    sink.partitions("AUTO PARTITION BY RANGE (date_trunc(`day`, 'month')) ()");
    add(1L, LocalDate.EPOCH, 1);
    add(1L, LocalDate.EPOCH, 1);
    deliver();
    assertThat(definition()).contains("DUPLICATE KEY(`day`)");
    assertThat(arrived("id")).containsExactly("1", "1");
  }

  @Test
  void needsNoColumnThatCanBeAKey() {
    create(new Schema(NestedField.optional(1, "v", type("double"))));
    add(1.5);
    deliver();
    assertThat(arrived("v")).containsExactly("1.5");
  }

  @Test
  void rowOutsideThePartitionsFailsItsLoad() {
    keyed("v", "int");
    sink.partitions("PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ('10'))");
    append(List.of(row(1L, 1), row(10L, 1)));
    assertStops(this::deliver, ErrorCode.TARGET_REFUSED, "partition");
    assertThat(arrived()).isEmpty();
  }

  @Test
  void tooManyCopiesNamesTheOption() {
    keyed("v", "int");
    add(1L, 1);
    doris.settings().backendCount(1);
    assertStops(this::deliver, ErrorCode.DDL_NEEDED, "--replication");
    sink.replication(1);
    assertThat(deliver()).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"SELECT_ONLY", "DENIED"})
  void withoutRightsTheStatementsArePrintedAndLoadingWorks(SqlAccess access) {
    keyed("v", "int");
    add(1L, 1);
    doris.settings().sqlAccess(access);
    runPrinted(assertStops(this::deliver, ErrorCode.DDL_NEEDED, "CREATE TABLE"));
    deliverOnTop();

    table
        .updateSchema()
        .renameColumn("v", "w")
        .updateColumn("v", Types.LongType.get())
        .addColumn("note", type("string"))
        .commit();
    add(2L, 1L << 40, "a");
    runPrinted(
        assertStops(
            this::deliver, ErrorCode.DDL_NEEDED, "RENAME COLUMN", "ADD COLUMN", "MODIFY COLUMN"));
    deliver();
    assertThat(arrived("id", "w", "note")).containsExactly("1|1|null", "2|1099511627776|a");
  }
}
