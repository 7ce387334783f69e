package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.testkit.lake.PlacedRow;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Deletes of keys that other rows still have. */
class LookupTest {
  @TempDir Path spill;

  private static List<String> changes(
      ScratchTable orders, Table view, long from, DeleteLookup lookup, String... key)
      throws IOException {
    return ScratchTable.text(
        ChangeWindow.between(
            view, OptionalLong.of(from), orders.head(), List.of(key), lookup, orders.resources()));
  }

  private static List<PlacedRow> where(ScratchTable orders, String region) {
    return TableRows.placed(orders.table).stream()
        .filter(placed -> region.equals(placed.row().getField("region")))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"2, PARQUET", "3, PARQUET", "2, AVRO", "3, ORC"})
  void onlyALiveRowTakesTheDeletesPlace(int version, FileFormat format) throws IOException {
    ScratchTable orders = new ScratchTable(spill, version);
    orders.format = format;
    orders.append(orders.row(-1L, "kept", 1), orders.row(2L, "dead"), orders.row(3L, "equal"));
    orders.mergeOnRead(where(orders, "dead"));
    orders.commit(
        orders.files.globalEqualityDeletes(List.of("region"), List.of(orders.row(0L, "equal"))));
    long before =
        orders.append(orders.row(-1L, "copy"), orders.row(2L, "copy"), orders.row(3L, "copy"));
    orders.mergeOnRead(where(orders, "copy"), orders.row(4L));

    assertThat(changes(orders, orders.table, before, DeleteLookup.ON, "id"))
        .containsExactlyInAnyOrder("+-1 kept 1", "-2", "-3", "+4");
    assertThat(changes(orders, orders.table, before, DeleteLookup.OFF, "id"))
        .containsExactlyInAnyOrder("--1", "-2", "-3", "+4");
  }

  @Test
  void keysMayBeLongOrNull() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    String text = "é".repeat(50);
    orders.append(orders.row(1L, text, 5));
    orders.append(orders.row(2L, "a", null), orders.row(3L, "a", 100));
    long before = orders.append(orders.row(4L, text, 5), orders.row(5L, "a", null));
    orders.mergeOnRead(orders.find(4L, 5L));

    assertThat(changes(orders, orders.table, before, DeleteLookup.ON, "region", "amount"))
        .containsExactlyInAnyOrder("+1 " + text + " 5", "+2 a");
  }

  @Test
  void twoRowsThatRemainAreRefused() {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L, "a"), orders.row(1L, "b"), orders.row(1L, "c"));
    orders.mergeOnRead(where(orders, "c"));

    assertThatThrownBy(() -> changes(orders, orders.table, before, DeleteLookup.ON, "id"))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.DUPLICATE_KEY));
  }

  @Test
  void filesBetweenTheDeletedKeysAreNotRead() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L), orders.row(2L));
    orders.append(orders.row(10L), orders.row(11L));
    long before = orders.append(orders.row(20L), orders.row(21L));
    orders.mergeOnRead(orders.find(1L, 21L));

    CountingFileIO io = new CountingFileIO(orders.table.io());
    assertThat(changes(orders, io.view(orders.table), before, DeleteLookup.ON, "id"))
        .containsExactlyInAnyOrder("-1", "-21");
    assertThat(io.bytesRead(orders.find(10L).get(0).file().location())).isZero();
  }

  @Test
  void anEqualityDeleteOnTheKeyNeedsNoLookup() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long before = orders.append(orders.row(1L, "a"), orders.row(1L, "b"));
    DeleteFile deletes = orders.files.globalEqualityDeletes(List.of("id"), List.of(orders.row(1L)));
    orders.commit(deletes);

    CountingFileIO io = new CountingFileIO(orders.table.io());
    assertThat(changes(orders, io.view(orders.table), before, DeleteLookup.ON, "id"))
        .containsExactly("-1");
    assertThat(io.filesRead()).containsExactly(deletes.location());
  }

  @Test
  void autoRefusesALargeTableThatOthersWrite() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.append(orders.row(1L));
    List<PlacedRow> deleted = orders.find(1L);
    DataFile large =
        DataFiles.builder(orders.table.spec())
            .withPath("/large.parquet")
            .withFileSizeInBytes(1)
            .withRecordCount(10_000_000)
            .build();
    orders.table.newAppend().appendFile(large).commit();
    long before = orders.head();
    orders.mergeOnRead(deleted);

    assertThatThrownBy(() -> changes(orders, orders.table, before, DeleteLookup.AUTO, "id"))
        .hasMessageContainingAll("lookUpDeletes(ON)", "lookUpDeletes(OFF)")
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.WINDOW_REFUSED));
    assertThat(changes(orders, orders.table, before, DeleteLookup.OFF, "id")).containsExactly("-1");
    assertThatThrownBy(() -> changes(orders, orders.table, before, DeleteLookup.ON, "id"))
        .hasMessageContaining("large.parquet");
  }
}
