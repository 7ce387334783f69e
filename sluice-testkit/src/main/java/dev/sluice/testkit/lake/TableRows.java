package dev.sluice.testkit.lake;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Reads a small table whole, with Iceberg's generic readers and the current schema. */
public final class TableRows {
  private TableRows() {}

  /** The rows of the current snapshot. */
  public static List<Record> current(Table table) {
    return collect(table.schema(), IcebergGenerics.read(table).build());
  }

  /** The rows of any snapshot. */
  public static List<Record> at(Table table, long snapshotId) {
    return collect(
        table.schema(),
        IcebergGenerics.read(table).useSnapshot(snapshotId).project(table.schema()).build());
  }

  /** The current data files with their deletes, in order of location. */
  public static List<FileScanTask> files(Table table) {
    List<FileScanTask> tasks = new ArrayList<>();
    try (CloseableIterable<FileScanTask> planned = table.newScan().planFiles()) {
      planned.forEach(tasks::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    tasks.sort(Comparator.comparing(task -> task.file().location()));
    return tasks;
  }

  /** The current rows, in order of file and position. */
  public static List<PlacedRow> placed(Table table) {
    return files(table).stream()
        .flatMap(task -> placed(table, task, task.deletes()).stream())
        .toList();
  }

  /** The rows of one file that are left by some of its deletes. */
  static List<PlacedRow> placed(Table table, FileScanTask task, List<DeleteFile> deletes) {
    Schema schema = table.schema();
    Schema withPosition = TypeUtil.join(schema, new Schema(MetadataColumns.ROW_POSITION));
    InternalRecordWrapper wrapper = new InternalRecordWrapper(withPosition.asStruct());
    DeleteFilter<Record> filter =
        new DeleteFilter<>(task.file().location(), deletes, schema, withPosition) {
          @Override
          protected StructLike asStructLike(Record row) {
            return wrapper.wrap(row);
          }

          @Override
          protected InputFile getInputFile(String location) {
            return table.io().newInputFile(location);
          }
        };
    CloseableIterable<Record> stored =
        FormatModelRegistry.<Record, Object>readBuilder(
                task.file().format(), Record.class, table.io().newInputFile(task.file()))
            .project(withPosition)
            .build();
    int last = schema.columns().size();
    return collect(withPosition, filter.filter(stored)).stream()
        .map(row -> new PlacedRow(task.file(), row.get(last, Long.class), narrow(schema, row)))
        .toList();
  }

  private static List<Record> collect(Schema schema, CloseableIterable<Record> records) {
    List<Record> rows = new ArrayList<>();
    try (records) {
      records.forEach(row -> rows.add(narrow(schema, row)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  /** Leaves out the columns that the reader added in order to apply deletes. */
  static Record narrow(Schema schema, Record wide) {
    Record row = GenericRecord.create(schema);
    for (NestedField column : schema.columns()) {
      row.setField(column.name(), wide.getField(column.name()));
    }
    return row;
  }
}
