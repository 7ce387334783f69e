package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.row.CellRun;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.row.RowView;
import dev.sluice.internal.row.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * Reads flat columns of a Parquet file straight into cells, a page at a time, where parquet-java
 * would hold a row group and Iceberg would make an object of each value.
 */
public final class ParquetRows implements PositionedRows, CellRun {
  private final PageSource pages;
  private final Iterator<BlockMetaData> groups;
  private final RowView row;
  private final Wanted wanted;
  private final ColumnCursor[] columns;
  private long position = -1;
  private long groupEnd;

  /** The first row at which any column needs another page. */
  private long pagesEnd;

  /** The row that the view shows. */
  private long shown = -1;

  /** Adds the cell that every row has in a column that the file lacks. */
  public interface Absent {
    void add(NestedField column, Buffer cell);
  }

  private ParquetRows(
      PageSource pages,
      ParquetMetadata footer,
      RowView row,
      List<ColumnCursor> columns,
      Wanted wanted) {
    this.pages = pages;
    this.groups = footer.getBlocks().iterator();
    this.row = row;
    this.columns = columns.toArray(ColumnCursor[]::new);
    this.wanted = wanted;
  }

  /** Returns nothing if a column is nested or needs converting, or the file has no field ids. */
  public static Optional<PositionedRows> open(
      InputFile file, Schema projection, Absent absent, Wanted wanted) throws IOException {
    if (!projection.columns().stream().allMatch(column -> column.type().isPrimitiveType())) {
      return Optional.empty();
    }
    try (Closer undo = new Closer()) {
      ParquetMetadata footer = footer(file);
      MessageType stored = footer.getFileMetaData().getSchema();
      if (stored.getFields().stream().anyMatch(field -> field.getId() == null)) {
        return Optional.empty();
      }
      Map<Integer, org.apache.parquet.schema.Type> byId = new HashMap<>();
      stored.getFields().forEach(field -> byId.put(field.getId().intValue(), field));
      PageSource pages = undo.add(new PageSource(file.newStream()));
      RowView row = new RowView(projection.columns().size());
      List<ColumnCursor> columns = new ArrayList<>();
      for (int i = 0; i < row.columns(); i++) {
        NestedField column = projection.columns().get(i);
        org.apache.parquet.schema.Type field = byId.get(column.fieldId());
        if (field == null) {
          Buffer cell = new Buffer(0);
          absent.add(column, cell);
          row.setData(i, cell.array());
        } else if (givesSameCells(field, column)) {
          columns.add(
              new ColumnCursor(
                  stored.getColumnDescription(new String[] {field.getName()}), pages, row, i));
        } else {
          return Optional.empty();
        }
      }
      undo.transfer();
      return Optional.of(new ParquetRows(pages, footer, row, columns, wanted));
    }
  }

  private static ParquetMetadata footer(InputFile file) throws IOException {
    org.apache.parquet.io.InputFile input = ParquetFiles.input(file);
    try (org.apache.parquet.io.SeekableInputStream in = input.newStream()) {
      return ParquetFileReader.readFooter(
          input, ParquetReadOptions.builder(new PlainParquetConfiguration()).build(), in);
    }
  }

  private static boolean givesSameCells(org.apache.parquet.schema.Type field, NestedField column) {
    if (!field.isPrimitive()
        || field.isRepetition(org.apache.parquet.schema.Type.Repetition.REPEATED)
        || Storage.of(column.type()) == Storage.NONE) {
      return false;
    }
    PrimitiveType stored = field.asPrimitiveType();
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    boolean integer = stored.getPrimitiveTypeName().name().matches("INT32|INT64");
    if (column.type() instanceof Types.LongType && integer) {
      return meaning == null
          || (meaning instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation whole
              && whole.isSigned());
    } else if (column.type() instanceof Types.DecimalType type && integer) {
      return Storage.of(type).isNumber()
          && meaning instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal
          && decimal.getScale() == type.scale();
    }
    PrimitiveType expected =
        ParquetSchemaUtil.convert(new Schema(column), "table").getType(0).asPrimitiveType();
    return stored.getPrimitiveTypeName() == expected.getPrimitiveTypeName()
        && (stored.getPrimitiveTypeName() != PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
            || stored.getTypeLength() == expected.getTypeLength())
        && Objects.equals(meaning, expected.getLogicalTypeAnnotation());
  }

  @Override
  public boolean next() throws IOException {
    position = position == END ? END : wanted.from(position + 1);
    return position < pagesEnd || findPages();
  }

  private boolean findPages() throws IOException {
    if (position >= groupEnd && !findGroup()) {
      return false;
    }
    long end = groupEnd;
    for (ColumnCursor column : columns) {
      end = Math.min(end, column.moveTo(position));
    }
    pagesEnd = end;
    return true;
  }

  private boolean findGroup() throws IOException {
    while (groups.hasNext()) {
      BlockMetaData group = groups.next();
      long start = groupEnd;
      groupEnd += group.getRowCount();
      if (position < groupEnd) {
        for (ColumnCursor column : columns) {
          column.enter(group, start);
        }
        return true;
      }
    }
    return false;
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public RowView cells() {
    if (shown != position) {
      for (ColumnCursor column : columns) {
        column.show(position);
      }
      shown = position;
    }
    return row;
  }

  @Override
  public @Nullable CellRun run() {
    return columns.length == row.columns() ? this : null;
  }

  @Override
  public int length(int most) {
    long end = Math.min(pagesEnd, position + most);
    long next = position + 1;
    while (next < end && wanted.from(next) == next) {
      next++;
    }
    return (int) (next - position);
  }

  @Override
  public CellRun.Column column(int number) {
    return columns[number].from(position);
  }

  @Override
  public void close() throws IOException {
    pages.close();
  }
}
