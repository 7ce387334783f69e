package dev.sluice.mysql.internal.load;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Row;
import dev.sluice.load.internal.stage.Segments;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;

/** The staged rows of a table with no partitions, in input order. */
final class StagedRows implements Closeable {
  private final ExternalSorter.EntryIterator segments;
  private final Row row;
  private byte[] segment = new byte[0];
  private int position;
  private int end;
  private long blockId;
  private long id;

  StagedRows(ExternalSorter rows, int columns) throws IOException {
    this.segments = rows.newIterator();
    this.row = new Row(new Buffer(0), columns);
  }

  boolean next() throws IOException {
    if (position == end) {
      if (!segments.next()) {
        return false;
      }
      Slice value = segments.value();
      segment = value.array();
      position = value.offset();
      end = position + value.length();
      blockId = Segments.blockId(segments.key(), value);
    }
    int cells = Cells.end(segment, position);
    int from = Cells.payload(segment, cells);
    id = blockId + Cells.number(segment, position);
    position = Cells.end(segment, cells);
    row.buffer().set(segment, from, position - from);
    row.index();
    return true;
  }

  long id() {
    return id;
  }

  Row row() {
    return row;
  }

  @Override
  public void close() throws IOException {
    segments.close();
  }
}
