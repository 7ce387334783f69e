package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.testkit.lake.PlacedRow;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a comparison of two snapshots can lose a delete, or invent one. */
class DeletesTest {
  private static final List<String> ID = List.of("id");

  @TempDir Path spill;

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void compactingADeadRowAwayDoesNotDeleteItsLiveSuccessor(int version) throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    orders.append(orders.row(1L, "old"), orders.row(2L, "kept"));
    List<PlacedRow> old = orders.find(1L);
    long updated = orders.mergeOnRead(old, orders.row(1L, "new"));

    assertThat(orders.changes(updated, orders.compact(old.get(0).file()))).isEmpty();
  }

  @Test
  void norDoesItWhenAnOldEqualityDeleteKilledTheRow() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L, "old"), orders.row(2L, "kept"));
    DataFile first = orders.find(1L).get(0).file();
    orders.commit(
        orders.files.globalEqualityDeletes(ID, List.of(orders.row(1L))), orders.row(1L, "new"));
    long later = orders.append(orders.row(3L));

    assertThat(orders.changes(later, orders.compact(first))).isEmpty();
  }

  @Test
  void aVectorRepeatsEarlierDeletesWhichAreNotSentAgain() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 3);
    orders.append(orders.row(1L, "old"), orders.row(2L, "two"), orders.row(3L, "three"));
    long first = orders.mergeOnRead(orders.find(1L), orders.row(1L, "new"));
    long second = orders.mergeOnRead(orders.find(2L));

    assertThat(orders.changes(first, second)).containsExactly("-2");
    assertThat(orders.changes(second, first)).containsExactly("+2 two");
  }

  @Test
  void vectorsThatShareAPuffinFileAreKeptApart() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 3);
    orders.append(orders.row(1L), orders.row(2L));
    long before = orders.append(orders.row(3L), orders.row(4L));

    assertThat(orders.changes(before, orders.mergeOnRead(orders.find(1L, 4L))))
        .containsExactly("-1", "-4");
  }

  @Test
  void aVectorTakesOverFromPositionFilesAfterAnUpgrade() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L, "old"), orders.row(2L));
    orders.append(orders.row(3L), orders.row(4L));
    long wide = orders.mergeOnRead(orders.find(1L, 3L), orders.row(1L, "new"));
    orders.table.updateProperties().set(TableProperties.FORMAT_VERSION, "3").commit();

    assertThat(orders.changes(wide, orders.mergeOnRead(orders.find(2L)))).containsExactly("-2");
  }

  @Test
  void carriedOverRowsAreNotSent() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before =
        orders.append(orders.row(1L, "same"), orders.row(2L, "old"), orders.row(3L, "gone"));
    orders.format = FileFormat.ORC;
    long after =
        orders.overwrite(
            orders.find(1L).get(0).file(), List.of(orders.row(2L, "new"), orders.row(1L, "same")));

    try (ChangeWindow window = orders.window(before, after, "id")) {
      assertThat(List.of(window.addedFiles(), window.removedFiles(), window.rereadRows()))
          .containsExactly(1L, 1L, 3L);
    }
    assertThat(orders.changes(before, after)).containsExactly("+2 new", "-3");
  }

  @Test
  void anEqualityDeleteSparesItsOwnCommitAndMatchesNull() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L, null), orders.row(2L, "north"));
    long after =
        orders.commit(
            orders.files.globalEqualityDeletes(List.of("region"), List.of(orders.row(0L, null))),
            orders.row(3L, null));

    assertThat(orders.changes(before, after)).containsExactly("-1", "+3");
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void anEqualityDeleteStillCountsWhenItsColumnIsDropped(FileFormat format) throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.format = format;
    long before = orders.append(orders.row(1L, "a", 7), orders.row(2L, "b", 8));
    long after =
        orders.commit(
            orders.files.globalEqualityDeletes(List.of("amount"), List.of(orders.row(0L, "", 7))));
    orders.table.updateSchema().deleteColumn("amount").commit();
    orders.table.updateSchema().addColumn("amount", Types.IntegerType.get()).commit();

    assertThat(orders.changes(before, after)).containsExactly("-1");
    assertThat(orders.everything()).containsExactly("+2 b");
  }

  @Test
  void soDoesADroppedFieldOfAStruct() throws IOException {
    Types.StructType place =
        Types.StructType.of(
            NestedField.optional(3, "town", Types.StringType.get()),
            NestedField.optional(4, "floor", Types.IntegerType.get()));
    ScratchTable orders =
        new ScratchTable(
            spill,
            2,
            new Schema(
                ScratchTable.ORDERS.findField("id"), NestedField.optional(2, "place", place)));
    Record upstairs = orders.row(1L, GenericRecord.create(place).copy("town", "Ulm", "floor", 1));
    Record downstairs = orders.row(2L, GenericRecord.create(place).copy("town", "Ulm", "floor", 0));
    long before = orders.append(upstairs, downstairs);
    long after =
        orders.commit(
            orders.files.globalEqualityDeletes(
                List.of("place.town", "place.floor"), List.of(upstairs)));
    orders.table.updateSchema().deleteColumn("place.floor").commit();

    assertThat(orders.changes(before, after)).containsExactly("-1");
  }

  @Test
  void aDeleteInOnePartitionSparesTheKeyInAnotherEvenIfTheKeyDecidesThePartition()
      throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.table.updateSpec().addField(Expressions.truncate("id", 10)).commit();
    long before = orders.append(orders.row(1L), orders.row(11L));
    long after =
        orders.commit(
            orders.files.equalityDeletesBeside(
                orders.find(1L).get(0).file(), ID, List.of(orders.row(1L), orders.row(11L))));

    try (ChangeWindow window = orders.window(before, after, "id")) {
      assertThat(window.rereadRows()).isZero();
    }
    assertThat(orders.changes(before, after)).containsExactly("-1");
  }

  @Test
  void aDeleteUnderANewSpecMissesRowsOfTheOldOne() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L));
    orders.table.updateSpec().addField(Expressions.truncate("id", 10)).commit();
    long before = orders.append(orders.row(2L));
    long after =
        orders.commit(
            orders.files.equalityDeletesBeside(
                orders.find(2L).get(0).file(), ID, List.of(orders.row(1L), orders.row(2L))));

    assertThat(orders.changes(before, after)).containsExactly("-2");
  }

  @Test
  void partitionsStayApartWhenTheirSourceColumnIsDropped() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.table.updateSpec().addField("region").commit();
    long before = orders.append(orders.row(1L, "north", 7), orders.row(2L, "south", 7));
    long after =
        orders.commit(
            orders.files.equalityDeletesBeside(
                orders.find(1L).get(0).file(), List.of("amount"), List.of(orders.row(0L, "", 7))));
    orders.table.updateSpec().removeField("region").commit();
    orders.table.updateSchema().deleteColumn("region").commit();

    assertThat(orders.changes(before, after)).containsExactly("-1");
    assertThat(orders.everything()).containsExactly("+2 7");
  }

  @Test
  void aPartitionStaysTheSameWhenItsSourceColumnIsWidened() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.table.updateSchema().addColumn("rate", Types.FloatType.get()).commit();
    orders.table.updateSpec().addField("amount").addField("rate").commit();
    long before = orders.append(orders.row(1L, "a", 7, 0.1f), orders.row(2L, "a", 8, 0.1f));
    orders
        .table
        .updateSchema()
        .updateColumn("amount", Types.LongType.get())
        .updateColumn("rate", Types.DoubleType.get())
        .commit();
    long after =
        orders.commit(
            orders.files.equalityDeletesBeside(
                orders.find(1L).get(0).file(), List.of("region"), List.of(orders.row(0L, "a"))));

    assertThat(orders.changes(before, after)).containsExactly("-1");
  }

  @Test
  void twoRowsForOneKeyAreRefusedByName() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L), orders.row(2L));
    long after = orders.mergeOnRead(orders.find(1L), orders.row(41L, "a"), orders.row(41L, "b"));

    assertThatThrownBy(() -> orders.changes(before, after))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.DUPLICATE_KEY))
        .hasMessageContaining("41");
    assertThat(spill).isEmptyDirectory();
  }

  @Test
  void withoutAKeyEqualRowsCancelOneForOne() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    Record first = orders.row(1L, "x".repeat(100));
    Record second = orders.row(2L, "b");
    long before = orders.append(first, first, first, second);
    long after =
        orders.overwrite(orders.find(2L).get(0).file(), List.of(second, first, second, second));

    String lost = "-" + ScratchTable.text(first);
    assertThat(ScratchTable.text(orders.window(before, after)))
        .containsExactlyInAnyOrder(lost, lost, "+2 b", "+2 b");
  }

  @Test
  void aKeyOfSeveralColumnsMayBeLongAndInAnyOrder() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    String stem = "k".repeat(300);
    long before = orders.append(orders.row(1L, stem + "a", 1), orders.row(1L, stem + "b", 2));
    long after =
        orders.commit(
            orders.files.globalEqualityDeletes(
                List.of("id", "region"),
                List.of(orders.row(1L, stem + "a"), orders.row(1L, stem + "b"))),
            orders.row(1L, stem + "b", 3));

    assertThat(ScratchTable.text(orders.window(before, after, "region", "id")))
        .containsExactlyInAnyOrder("-1 " + stem + "a", "+1 " + stem + "b 3");
  }
}
