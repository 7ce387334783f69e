package dev.sluice.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every sink does when a source's migration has a table's columns or rows replaced. */
abstract class MigrationContract extends VerifyContract {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRenamedColumnDoesNotStayBehind(boolean reloading) {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    lake.table(TABLE).updateSchema().renameColumn("name", "title").commit();
    orders.overwrite(5, 15, "new");

    deliver(options().fullReload(reloading));

    assertInStep();
    assertThat(targetRows().get(0)).containsOnlyKeys("id", "title");
  }

  @Test
  void aReplacedColumnArrivesWithItsValuesThoughTheBacklogIsLong() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    orders.append(10, 20);
    orders.replaceName(2, 20, "retyped");

    assertThat(deliver(options().maxWindowRows(1)).windows()).isEqualTo(1);

    assertInStep();
  }

  @Test
  void replacedRowsWithNoKeyWaitForAReload() {
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 10);
    deliver();
    List<Map<String, String>> before = targetRows();
    orders.append(10, 20);
    orders.replaceName(2, 20, "retyped");

    assertFails(ErrorCode.FULL_RELOAD_NEEDED, () -> deliver(options().maxWindowRows(1)));

    assertThat(targetRows()).containsExactlyInAnyOrderElementsOf(before);
    deliver(options().fullReload(true));
    assertInStep();
  }

  @Test
  void rowsWithNoKeyThatAreReplacedByTheSameSendNothing() {
    Orders orders = create(Orders.KEYLESS);
    orders.append(0, 10);
    deliver();
    orders.overwrite(0, 12, "new");

    assertThat(deliver().rows()).isEqualTo(2);
    assertInStep();
  }

  @Test
  void aReplacedKeyColumnStopsWithTheTargetWhole() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 10);
    deliver();
    List<Map<String, String>> before = targetRows();
    lake.table(TABLE).updateSchema().setIdentifierFields().deleteColumn("id").commit();
    lake.table(TABLE)
        .updateSchema()
        .allowIncompatibleChanges()
        .addRequiredColumn("id", Types.LongType.get())
        .moveFirst("id")
        .setIdentifierFields("id")
        .commit();
    orders.overwrite(5, 15, "rekeyed");

    assertThat(assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver)).contains("replaced");

    assertThat(targetRows()).containsExactlyInAnyOrderElementsOf(before);
    deliver(options().fullReload(true));
    assertInStep();
  }

  @Test
  void aDroppedColumnHasNoOldValueInARowThatChangedSince() {
    Orders orders = create(Orders.KEYED);
    orders.append(0, 3);
    deliver();
    lake.table(TABLE)
        .updateSchema()
        .deleteColumn("name")
        .addColumn("note", Types.StringType.get())
        .commit();
    orders.overwrite(0, 3, "changed");

    deliver();

    assertInStep();
    assertThat(targetRows()).extracting(row -> row.get("name")).containsOnlyNulls();
  }
}
