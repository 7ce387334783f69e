package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Reads columns of a table's Parquet file straight into cells, a page at a time, where parquet-java
 * would hold a row group and Iceberg would make an object of each value.
 */
public final class ParquetRows implements PositionedRows, ColumnBatch {
  private final PageSource pages;
  private final ParquetFooter footer;
  private final Iterator<ParquetFooter.Group> groups;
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
      ParquetFooter footer,
      RowView row,
      List<ColumnCursor> columns,
      Wanted wanted) {
    this.pages = pages;
    this.footer = footer;
    this.groups = footer.groups().iterator();
    this.row = row;
    this.columns = columns.toArray(ColumnCursor[]::new);
    this.wanted = wanted;
  }

  /** Returns nothing if a column needs converting, or the file has no field ids. */
  public static Optional<ParquetRows> open(
      InputFile file, Schema projection, Absent absent, Wanted wanted) throws IOException {
    ParquetFooter footer = ParquetFooter.read(file, ParquetFooter.Limits.NONE);
    Map<Integer, ParquetField> stored =
        Projection.byId(ParquetFields.of(footer.schema(), Integer.MAX_VALUE)).orElse(null);
    if (stored == null) {
      return Optional.empty();
    }
    List<ColumnDescriptor> descriptors = footer.schema().getColumns();
    try (Closer undo = new Closer()) {
      PageSource pages = undo.add(new PageSource(file.newStream()));
      RowView row = new RowView(projection.columns().size());
      List<ColumnCursor> columns = new ArrayList<>();
      for (int i = 0; i < row.columns(); i++) {
        NestedField column = projection.columns().get(i);
        ParquetField field = stored.get(column.fieldId());
        if (field == null) {
          Buffer cell = new Buffer(0);
          absent.add(column, cell);
          row.setData(i, cell.array());
          continue;
        }
        Projection.Column found = Projection.of(field, column, descriptors, absent).orElse(null);
        if (found == null) {
          return Optional.empty();
        }
        columns.add(
            column.type().isPrimitiveType()
                ? new FlatCursor(
                    descriptors.get(field.firstLeaf()), field.firstLeaf(), pages, row, i)
                : new NestedCursor(found, descriptors, pages, row, i));
      }
      undo.transfer();
      return Optional.of(new ParquetRows(pages, footer, row, columns, wanted));
    }
  }

  public ParquetFooter footer() {
    return footer;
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
      ParquetFooter.Group group = groups.next();
      long start = groupEnd;
      groupEnd += group.rows();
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
  public @Nullable ColumnBatch batch() {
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
  public ColumnBatch.Column column(int number) {
    return columns[number].from(position);
  }

  @Override
  public void close() throws IOException {
    pages.close();
  }
}
