package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import java.io.IOException;
import java.util.List;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Assembles a list, a map or a struct. It holds a page and the dictionary of each primitive part. A
 * page does not say how many rows it has, so rows that are not wanted are assembled too.
 */
final class NestedCursor extends ColumnCursor {
  private static final int BATCH_ROWS = 1024;
  private static final int BATCH_BYTES = 64 << 10;

  private final Projection.Column column;
  private final List<ColumnDescriptor> descriptors;
  private final PageSource pages;
  private final LeafValues[] leaves;
  private final Assembler assembler;
  private final Buffer values = new Buffer(0);
  private long groupEnd;

  /** The descriptors are those of all of the file's primitive columns. */
  NestedCursor(
      Projection.Column column,
      List<ColumnDescriptor> descriptors,
      PageSource pages,
      RowView row,
      int position) {
    super(row, position);
    this.column = column;
    this.descriptors = descriptors;
    this.pages = pages;
    this.leaves = new LeafValues[column.leaves().size()];
    this.assembler = new Assembler(leaves);
    this.cells = new int[BATCH_ROWS];
  }

  @Override
  void enter(ParquetFooter.Group group, long groupStart) throws IOException {
    for (int part = 0; part < leaves.length; part++) {
      int leaf = column.leaves().get(part);
      leaves[part] =
          new ChunkValues(
              descriptors.get(leaf), group.chunks().get(leaf), pages, (kept, passing) -> {});
      leaves[part].skip();
    }
    endRow = groupStart;
    groupEnd = groupStart + group.rows();
  }

  @Override
  void decodeBatchWith(long position) throws IOException {
    for (values.clear(); endRow < position; endRow++) {
      assembler.add(column.field(), values, Integer.MAX_VALUE);
      values.clear();
    }
    firstRow = position;
    for (int row = 0; row < BATCH_ROWS && endRow < groupEnd && values.size() < BATCH_BYTES; row++) {
      cells[row] = values.size();
      assembler.add(column.field(), values, Integer.MAX_VALUE);
      endRow++;
    }
    setData(values.array());
  }

  @Override
  ColumnBatch.@Nullable Dictionary dictionary() {
    return null;
  }
}
