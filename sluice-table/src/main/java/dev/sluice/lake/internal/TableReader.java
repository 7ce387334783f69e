package dev.sluice.lake.internal;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.Values;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteCounter;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.PartitionUtil;
import org.jspecify.annotations.Nullable;

/** Reads the live rows of a table's files, whoever wrote them, with Iceberg's generic readers. */
public final class TableReader {
  private final Table table;
  private final @Nullable NameMapping nameMapping;

  /** Work on one data file. */
  public interface FileWork {
    void run(FileScanTask file) throws IOException;
  }

  public TableReader(Table table) {
    this.table = table;
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    this.nameMapping = mapping == null ? null : NameMappingParser.fromJson(mapping);
  }

  /** Works on the planned files in parallel, without listing them all first. */
  public static void forEachFile(TableScan scan, int threads, FileWork work) throws IOException {
    try (CloseableIterable<FileScanTask> files = scan.planFiles()) {
      Workers.drain("read", threads, files.iterator(), work::run);
    }
  }

  /** The file's rows that no delete covers. The projection may ask for the row's position. */
  public CloseableIterable<Record> rows(FileScanTask file, Schema projection) {
    Deletes deletes = new Deletes(file, projection);
    Schema needed = deletes.requiredSchema();
    ReadBuilder<Record, ?> reader =
        FormatModelRegistry.readBuilder(
            file.file().format(), Record.class, table.io().newInputFile(file.file()));
    reader
        .project(needed)
        .idToConstant(PartitionUtil.constantsMap(file, GenericDataUtil::internalToGeneric));
    if (nameMapping != null) {
      reader.withNameMapping(nameMapping);
    }
    CloseableIterable<Record> live = deletes.filter(reader.build());
    if (needed.columns().size() == projection.columns().size()) {
      return live;
    }
    // The columns that only the deletes needed come last.
    GenericRecord template = GenericRecord.create(projection);
    return CloseableIterable.transform(
        live,
        wide -> {
          Record row = template.copy();
          for (int i = 0; i < row.size(); i++) {
            row.set(i, wide.get(i));
          }
          return row;
        });
  }

  /** Takes rows as cells. */
  public interface RowWork {
    void run(Row row) throws IOException;
  }

  /** Like {@link #rows}, for flat columns, as cells. The row is reused. */
  public void forEachRow(FileScanTask file, Schema projection, RowWork work) throws IOException {
    List<NestedField> columns = projection.columns();
    InternalRecordWrapper internal = new InternalRecordWrapper(projection.asStruct());
    Row row = new Row(new Buffer(0), columns.size());
    try (CloseableIterable<Record> records = rows(file, projection)) {
      for (Record record : records) {
        internal.wrap(record);
        row.buffer().clear();
        for (int i = 0; i < columns.size(); i++) {
          row.begin(i);
          Values.add(row.buffer(), columns.get(i).type(), internal.get(i, Object.class));
        }
        work.run(row);
      }
    }
  }

  /** An equality delete still counts when its column has since been dropped. */
  private @Nullable NestedField findInAnySchema(int id) {
    return Stream.concat(Stream.of(table.schema()), table.schemas().values().stream())
        .map(schema -> schema.asStruct().field(id))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private final class Deletes extends DeleteFilter<Record> {
    private final InternalRecordWrapper wrapper;

    Deletes(FileScanTask file, Schema projection) {
      super(
          file.file().location(),
          file.deletes(),
          TableReader.this::findInAnySchema,
          projection,
          new DeleteCounter(),
          true);
      this.wrapper = new InternalRecordWrapper(requiredSchema().asStruct());
    }

    @Override
    protected StructLike asStructLike(Record record) {
      return wrapper.wrap(record);
    }

    @Override
    protected DeleteLoader newDeleteLoader() {
      return new InlineDeleteLoader(table.io());
    }

    @Override
    protected InputFile getInputFile(String location) {
      return table.io().newInputFile(location);
    }
  }
}
