package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Reads anyone's Parquet file straight into cells, a page of each column at a time, where
 * parquet-java would hold a row group and Iceberg would make an object of each value. For one
 * thread at a time.
 */
public final class ParquetRows implements PositionedRows, ColumnBatch {
  private final OpenChunks chunks;
  private final ParquetFooter footer;
  private final Iterator<ParquetFooter.Group> groups;
  private final RowView row;
  private final Wanted wanted;
  private final ColumnCursor[] columns;
  private long position = -1;
  private long groupEnd;

  /** The first row at which any column needs another batch. */
  private long batchesEnd;

  /** The row that the view shows. */
  private long shown = -1;

  /** Adds the cell that every row has in a column that the file lacks. */
  public interface Absent {
    void add(NestedField column, Buffer cell);
  }

  private ParquetRows(
      OpenChunks chunks,
      ParquetFooter footer,
      RowView row,
      List<ColumnCursor> columns,
      Wanted wanted) {
    this.chunks = chunks;
    this.footer = footer;
    this.groups = footer.groups().iterator();
    this.row = row;
    this.columns = columns.toArray(ColumnCursor[]::new);
    this.wanted = wanted;
  }

  /**
   * Opens an input file, to be read with {@link #addRow} in so much memory. Each value is as the
   * file stores it.
   *
   * @param stored the columns that {@link ParquetFields} finds
   * @param scratch gives an empty file, in place of the last
   */
  public static ParquetRows whole(
      InputFile file,
      ParquetFooter footer,
      List<ParquetField> stored,
      long memory,
      Failures.Attempt<BlockFile> scratch) {
    OpenChunks chunks = new OpenChunks(file, footer.schema(), memory, scratch);
    RowView row = new RowView(stored.size());
    List<ColumnCursor> columns =
        IntStream.range(0, stored.size())
            .mapToObj(i -> new ColumnCursor(Projection.Column.whole(stored.get(i)), chunks, row, i))
            .toList();
    return new ParquetRows(chunks, footer, row, columns, ALL);
  }

  /**
   * Opens a table's file, whose reader has been allowed its {@link ParquetFooter#readerBytes}.
   * Returns nothing if a column needs converting, or the file has no field ids.
   */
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
      OpenChunks chunks =
          undo.add(
              new OpenChunks(
                  file,
                  footer.schema(),
                  Long.MAX_VALUE,
                  () -> {
                    throw new IllegalStateException("Pages without a limit need no scratch file");
                  }));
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
        columns.add(new ColumnCursor(found, chunks, row, i));
      }
      undo.transfer();
      return Optional.of(new ParquetRows(chunks, footer, row, columns, wanted));
    }
  }

  public ParquetFooter footer() {
    return footer;
  }

  @Override
  public boolean next() throws IOException {
    position = position == END ? END : wanted.from(position + 1);
    return position < batchesEnd || findBatches();
  }

  private boolean findBatches() throws IOException {
    if (position >= groupEnd && !findGroup(position)) {
      return false;
    }
    long end = groupEnd;
    for (ColumnCursor column : columns) {
      end = Math.min(end, column.moveTo(position));
    }
    batchesEnd = end;
    return true;
  }

  private boolean findGroup(long next) throws IOException {
    for (ColumnCursor column : columns) {
      column.leave();
    }
    chunks.leaveGroup();
    while (groups.hasNext()) {
      ParquetFooter.Group group = groups.next();
      long start = groupEnd;
      groupEnd += group.rows();
      if (next < groupEnd) {
        for (ColumnCursor column : columns) {
          column.enter(group, start, next);
        }
        return true;
      }
    }
    return false;
  }

  /** Whether there is another row for {@link #addRow}, which takes the place of {@link #next}. */
  public boolean hasNext() throws IOException {
    return position + 1 < groupEnd || findGroup(position + 1);
  }

  /** Adds the next row's cells. Returns false, and cannot go on, if the buffer passes this size. */
  public boolean addRow(Buffer out, int mostSize) throws IOException {
    position++;
    try {
      for (ColumnCursor column : columns) {
        column.addNext(out, mostSize);
        if (out.size() > mostSize) {
          return false;
        }
        chunks.spillLargest();
      }
      return true;
    } catch (Assembler.TooLong e) {
      return false;
    }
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
    long end = Math.min(batchesEnd, position + most);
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
    chunks.close();
  }
}
