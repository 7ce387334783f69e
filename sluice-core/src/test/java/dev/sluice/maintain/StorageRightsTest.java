package dev.sluice.maintain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which expired files are deleted, in a store that refuses to list. */
class StorageRightsTest {
  private static final TableIdentifier TABLE = TableIdentifier.of("db", "t");
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));

  @TempDir Path folder;
  private JdbcCatalog catalog;
  private boolean deletes = true;
  private final List<String> notes = new ArrayList<>();

  private final class Store implements SupportsPrefixOperations {
    private static final long serialVersionUID = 1L;
    private final FileIO real = new LocalFileIO();

    @Override
    public InputFile newInputFile(String location) {
      return real.newInputFile(location);
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return real.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
      if (deletes) {
        real.deleteFile(location);
      }
    }

    @Override
    public Map<String, String> properties() {
      return Map.of("s3.delete-enabled", Boolean.toString(deletes));
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
      throw new IllegalStateException("Access Denied");
    }

    @Override
    public void deletePrefix(String prefix) {
      throw new IllegalStateException("Access Denied");
    }
  }

  @BeforeEach
  void open() {
    catalog = new JdbcCatalog(properties -> new Store(), null, true);
    catalog.initialize(
        "test",
        Map.of(
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            LocalFileIO.location(folder)));
    catalog.createTable(TABLE, SCHEMA);
  }

  @AfterEach
  void close() throws IOException {
    catalog.close();
  }

  private static DataFile append(Table table) {
    DataFile file =
        new TableFiles(table, () -> FileFormat.PARQUET)
            .data(List.of(GenericRecord.create(SCHEMA).copy("id", 1L)))
            .get(0);
    table.newAppend().appendFile(file).commit();
    return file;
  }

  private MaintenanceResult deleteAndMaintain(DataFile file) {
    catalog.loadTable(TABLE).newDelete().deleteFile(file).commit();
    return new Maintainer(
            Lake.of(catalog),
            new Resources(MemoryBudget.of(ByteSize.mebibytes(8)), 1, folder.resolve("spill")),
            folder.resolve("state"))
        .maintain(
            TABLE,
            MaintenanceOptions.builder().keepSnapshots(Duration.ZERO).build(),
            new Progress() {
              @Override
              public void note(String message) {
                notes.add(message);
              }
            });
  }

  @Test
  void expiredFilesGoThoughNothingCanBeListed() {
    DataFile file = append(catalog.loadTable(TABLE));
    assertThat(deleteAndMaintain(file).filesRemoved()).isPositive();
    assertThat(LocalFileIO.path(file.location())).doesNotExist();
    assertThat(notes).singleElement().asString().contains("No orphan", "Access Denied");
  }

  @Test
  void deletesThatDoNothingAreNotCounted() {
    deletes = false;
    MaintenanceResult result = deleteAndMaintain(append(catalog.loadTable(TABLE)));
    assertThat(result.snapshotsExpired()).isOne();
    assertThat(result.filesRemoved()).isZero();
    assertThat(notes).singleElement().asString().contains("s3.delete-enabled=false");
  }

  @Test
  void aFileThatWasRegisteredFromAnotherTableStays() {
    Table other = catalog.createTable(TableIdentifier.of("db", "t2"), SCHEMA);
    DataFile shared = append(other);
    catalog.loadTable(TABLE).newAppend().appendFile(shared).commit();
    assertThat(deleteAndMaintain(shared).snapshotsExpired()).isOne();
    assertThat(TableRows.current(other)).hasSize(1);
  }
}
