package dev.sluice.testkit.lake;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.jspecify.annotations.Nullable;

/**
 * Writes data and delete files with Iceberg's own writers, and commits nothing. Files are numbered,
 * so that their order is the same in every run.
 */
public final class TableFiles {
  private final Table table;
  private final Supplier<FileFormat> formats;
  private final String writer = UUID.randomUUID().toString();
  private int written;

  /** Asks {@code formats} for the format of each new file. */
  public TableFiles(Table table, Supplier<FileFormat> formats) {
    this.table = table;
    this.formats = formats;
  }

  /** One file for each partition of the current spec that the rows fall in. */
  public List<DataFile> data(List<Record> rows) {
    return placed(rows).stream().map(PlacedRow::file).distinct().toList();
  }

  /** Like {@link #data}, and tells where each row went. */
  public List<PlacedRow> placed(List<Record> rows) {
    PartitionKey key = new PartitionKey(table.spec(), table.schema());
    InternalRecordWrapper wrapper = new InternalRecordWrapper(table.schema().asStruct());
    Map<PartitionKey, List<Record>> partitions = new LinkedHashMap<>();
    for (Record row : rows) {
      key.partition(wrapper.wrap(row));
      partitions.computeIfAbsent(key.copy(), unused -> new ArrayList<>()).add(row);
    }
    List<PlacedRow> placed = new ArrayList<>();
    partitions.forEach(
        (partition, members) -> {
          DataFile file = data(table.spec(), partition, members);
          for (int i = 0; i < members.size(); i++) {
            placed.add(new PlacedRow(file, i, members.get(i)));
          }
        });
    return placed;
  }

  /** One file in the same partition as another, whose spec may be an old one. */
  public DataFile dataBeside(DataFile neighbour, List<Record> rows) {
    return data(spec(neighbour), neighbour.partition(), rows);
  }

  private DataFile data(PartitionSpec spec, StructLike partition, List<Record> rows) {
    FileFormat format = formats.get();
    DataWriter<Record> file =
        new GenericFileWriterFactory.Builder(table)
            .dataFileFormat(format)
            .build()
            .newDataWriter(newFile(format), spec, spec.isPartitioned() ? partition : null);
    fill(file, rows);
    return file.toDataFile();
  }

  /** One position delete file for rows of one partition. It is file-scoped if they share a file. */
  public DeleteFile positionDeletes(List<PlacedRow> rows) {
    DataFile first = rows.get(0).file();
    FileFormat format = formats.get();
    PositionDeleteWriter<Record> file =
        new GenericFileWriterFactory.Builder(table)
            .deleteFileFormat(format)
            .build()
            .newPositionDeleteWriter(newFile(format), spec(first), first.partition());
    fill(
        file,
        rows.stream()
            .sorted(
                Comparator.comparing((PlacedRow row) -> row.file().location())
                    .thenComparingLong(PlacedRow::position))
            .map(row -> PositionDelete.<Record>create().set(row.file().location(), row.position()))
            .toList());
    return file.toDeleteFile();
  }

  /** Adds deletion vectors to the commit, in place of the files' earlier ones. */
  public void addDeletionVectors(RowDelta commit, List<PlacedRow> rows) {
    Map<String, PositionDeleteIndex> earlier = new HashMap<>();
    BaseDeleteLoader loader = new BaseDeleteLoader(table.io()::newInputFile);
    for (FileScanTask task : TableRows.files(table)) {
      String location = task.file().location();
      List<DeleteFile> deletes = byPosition(task.deletes());
      if (!deletes.isEmpty()) {
        earlier.put(location, loader.loadPositionDeletes(deletes, location));
      }
    }
    OutputFileFactory puffinFiles =
        OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PUFFIN).build();
    BaseDVFileWriter vectors = new BaseDVFileWriter(puffinFiles, earlier::get);
    try (vectors) {
      for (PlacedRow row : rows) {
        DataFile file = row.file();
        vectors.delete(file.location(), row.position(), spec(file), file.partition());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    vectors.result().deleteFiles().forEach(commit::addDeletes);
    vectors.result().rewrittenDeleteFiles().forEach(commit::removeDeletes);
    if (table.currentSnapshot() != null) {
      commit.validateFromSnapshot(table.currentSnapshot().snapshotId());
    }
  }

  static List<DeleteFile> byPosition(List<DeleteFile> deletes) {
    return deletes.stream().filter(file -> file.content() == FileContent.POSITION_DELETES).toList();
  }

  /** Deletes what equals the rows in the columns, everywhere. Needs an unpartitioned spec. */
  public DeleteFile globalEqualityDeletes(List<String> columns, List<Record> rows) {
    PartitionSpec unpartitioned =
        table.specs().values().stream()
            .filter(PartitionSpec::isUnpartitioned)
            .findFirst()
            .orElseThrow();
    return equalityDeletes(unpartitioned, null, columns, rows);
  }

  /** Deletes what equals the rows in the columns, in the partition of a data file. */
  public DeleteFile equalityDeletesBeside(
      DataFile neighbour, List<String> columns, List<Record> rows) {
    return equalityDeletes(spec(neighbour), neighbour.partition(), columns, rows);
  }

  private DeleteFile equalityDeletes(
      PartitionSpec spec, @Nullable StructLike partition, List<String> columns, List<Record> rows) {
    Schema schema = table.schema().select(columns);
    FileFormat format = formats.get();
    EqualityDeleteWriter<Record> file =
        new GenericFileWriterFactory.Builder(table)
            .deleteFileFormat(format)
            .equalityDeleteRowSchema(schema)
            .equalityFieldIds(
                columns.stream().mapToInt(name -> schema.findField(name).fieldId()).toArray())
            .build()
            .newEqualityDeleteWriter(newFile(format), spec, partition);
    fill(file, rows.stream().map(row -> TableRows.narrow(schema, row)).toList());
    return file.toDeleteFile();
  }

  private PartitionSpec spec(DataFile file) {
    return requireNonNull(table.specs().get(file.specId()));
  }

  private EncryptedOutputFile newFile(FileFormat format) {
    String name = format.addExtension("%06d-%s".formatted(written++, writer));
    return table
        .encryption()
        .encrypt(table.io().newOutputFile(table.locationProvider().newDataLocation(name)));
  }

  private static <T> void fill(org.apache.iceberg.io.FileWriter<T, ?> file, List<T> rows) {
    try (file) {
      file.write(rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
