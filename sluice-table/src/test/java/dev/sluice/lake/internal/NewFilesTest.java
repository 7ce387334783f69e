package dev.sluice.lake.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lake.Lake;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NewFilesTest {
  @TempDir Path folder;

  /** A batch names files for all of its tables at once, and their histories would fill the heap. */
  @Test
  void holdsNoneOfTheTablesHistory() throws IOException {
    try (Lake lake = Lake.local(folder)) {
      TableIdentifier name = Lake.tableName("shop.orders");
      lake.catalog()
          .createTable(name, new Schema(Types.NestedField.required(1, "id", Types.LongType.get())));
      Table table = lake.table(name);
      String location = table.location();
      NewFiles files = new NewFiles(table, "write", file -> {});
      WeakReference<TableMetadata> metadata =
          new WeakReference<>(((HasTableOperations) table).operations().current());

      table = null;
      System.gc();

      assertThat(metadata.refersTo(null)).as("the metadata was collected").isTrue();
      assertThat(files.inMetadata(".avro").location())
          .isEqualTo(location + "/metadata/write-00000.avro");
    }
  }
}
