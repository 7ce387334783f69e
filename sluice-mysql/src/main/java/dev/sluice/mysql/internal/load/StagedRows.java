package dev.sluice.mysql.internal.load;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.write.SegmentReader;
import dev.sluice.load.internal.stage.Segments;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The staged rows of a table with no partitions, in input order. */
final class StagedRows implements Closeable {
  private final ExternalSorter.EntryIterator segments;
  private final Row row;
  private @Nullable SegmentReader segment;
  private long blockId;
  private long id;

  StagedRows(ExternalSorter rows, int columns) throws IOException {
    this.segments = rows.newIterator();
    this.row = new Row(new Buffer(0), columns);
  }

  boolean next() throws IOException {
    while (segment == null || !segment.next()) {
      if (!segments.next()) {
        return false;
      }
      Slice value = segments.value();
      segment = new SegmentReader(value);
      blockId = Segments.blockId(segments.key(), value);
    }
    id = blockId + segment.number();
    segment.row().copyTo(row.buffer());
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
