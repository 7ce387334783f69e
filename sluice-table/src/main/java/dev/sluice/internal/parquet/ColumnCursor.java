package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Moves forward through one column, and holds a batch of its rows as cells.
 *
 * <p>A flat column's batch is that of its chunk, so pages with no wanted row are not read. A list,
 * a map or a struct is assembled from its primitive parts. Their pages do not say how many rows
 * they have, so rows that are not wanted are assembled too.
 */
final class ColumnCursor {
  private static final int NESTED_ROWS = 1024;
  private static final int NESTED_BYTES = 64 << 10;

  private final Projection.Column column;
  private final boolean flat;
  private final OpenChunks chunks;
  private final LeafBatch[] leaves;
  private final Assembler assembler;
  private final Buffer assembled = new Buffer(0);
  private final RowView row;
  private final int place;

  /** Where each cell of the batch starts. */
  private int[] cells = new int[0];

  /** The row whose cell would come first in that array. */
  private long firstRow;

  private long endRow;
  private long groupEnd;

  /** It shows its values at the given place in the row. */
  ColumnCursor(Projection.Column column, OpenChunks chunks, RowView row, int place) {
    this.column = column;
    this.flat = column.field().kind() == ParquetField.Kind.VALUE;
    this.chunks = chunks;
    this.leaves = new LeafBatch[column.leaves().size()];
    this.assembler = new Assembler(leaves);
    this.row = row;
    this.place = place;
  }

  /** Moves to a row of another group. */
  void enter(ParquetFooter.Group group, long groupStart, long position) throws IOException {
    for (int part = 0; part < leaves.length; part++) {
      int leaf = column.leaves().get(part);
      if (flat && group.chunks().get(leaf).values() != group.rows()) {
        throw new IOException("a column has more or fewer values than its row group has rows");
      }
      leaves[part] = chunks.open(group, leaf);
      leaves[part].advance(flat ? position - groupStart : 0);
      chunks.spillLargest();
    }
    firstRow = flat ? position - leaves[0].index() : groupStart;
    endRow = groupStart;
    groupEnd = groupStart + group.rows();
  }

  /** Lets go of the group's chunks. */
  void leave() throws IOException {
    if (!flat
        && endRow == groupEnd
        && Stream.of(leaves).anyMatch(leaf -> leaf != null && leaf.left() > 0)) {
      throw new IOException("a column has more values than its row group has rows");
    }
    Arrays.fill(leaves, null);
  }

  /** Adds the next row's cell, for a reader that wants every row and so never moves to one. */
  void addNext(Buffer out, int mostSize) throws IOException {
    if (flat) {
      leaves[0].take(out);
    } else {
      assembler.add(column.field(), out, mostSize);
      endRow++;
    }
  }

  /** Decodes the batch with this row of the group, and returns the first row after it. */
  long moveTo(long position) throws IOException {
    if (position < endRow) {
      return endRow;
    } else if (!flat) {
      assembleFrom(position);
      return endRow;
    }
    LeafBatch leaf = leaves[0];
    leaf.advance(position - firstRow - leaf.index());
    cells = leaf.cells;
    firstRow = position - leaf.index();
    endRow = position + leaf.left();
    row.setData(place, leaf.data);
    return endRow;
  }

  private void assembleFrom(long position) throws IOException {
    for (assembled.clear(); endRow < position; assembled.clear()) {
      addNext(assembled, Integer.MAX_VALUE);
    }
    firstRow = position;
    cells = cells.length == 0 ? new int[NESTED_ROWS] : cells;
    for (int i = 0; i < NESTED_ROWS && endRow < groupEnd && assembled.size() < NESTED_BYTES; i++) {
      cells[i] = assembled.size();
      addNext(assembled, Integer.MAX_VALUE);
    }
    row.setData(place, assembled.array());
  }

  /** Puts a row of the batch in the view. */
  void show(long position) {
    row.setCell(place, cells[(int) (position - firstRow)]);
  }

  /** The rest of the batch, from this row. */
  ColumnBatch.Column from(long position) {
    return new ColumnBatch.Column(
        row.data(place), cells, (int) (position - firstRow), flat ? leaves[0].dictionary : null);
  }
}
