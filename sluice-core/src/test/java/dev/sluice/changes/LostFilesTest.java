package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is expired, missing or not as its manifest says is refused, never passed over. */
class LostFilesTest {
  @TempDir Path spill;

  private static void assertRefused(ThrowingCallable call, ErrorCode code, String message) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(SluiceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(message);
  }

  @Test
  void anExpiredEndNeedsAReloadButAnExpiredMiddleDoesNot() throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    long first = orders.append(orders.row(1L), orders.row(2L));
    long middle = orders.mergeOnRead(orders.find(1L));
    long last = orders.append(orders.row(3L));
    orders.table.expireSnapshots().expireSnapshotId(middle).commit();

    assertThat(orders.changes(first, last)).containsExactly("-1", "+3");
    assertRefused(() -> orders.changes(middle, last), ErrorCode.FULL_RELOAD_NEEDED, "" + middle);
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void aMissingDataFileNeedsAReload(FileFormat format) {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.format = format;
    long before = orders.append(orders.row(1L));
    DataFile file = orders.find(1L).get(0).file();
    long after = orders.overwrite(file, List.of());
    orders.table.io().deleteFile(file.location());

    assertRefused(
        () -> orders.changes(before, after), ErrorCode.FULL_RELOAD_NEEDED, file.location());
  }

  @ParameterizedTest
  @CsvSource({"PARQUET,1,more", "PARQUET,3,fewer", "AVRO,1,more", "AVRO,3,fewer"})
  void aFileMustHaveAsManyRowsAsItsManifestLists(FileFormat format, long listed, String word) {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.format = format;
    DataFile file = orders.files.data(List.of(orders.row(1L), orders.row(2L))).get(0);
    orders
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(orders.table.spec()).copy(file).withRecordCount(listed).build())
        .commit();

    assertRefused(orders::everything, ErrorCode.IO_ERROR, file.location() + ": it has " + word);
  }
}
