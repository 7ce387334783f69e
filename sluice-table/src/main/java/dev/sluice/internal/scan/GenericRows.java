package dev.sluice.internal.scan;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import dev.sluice.cells.RowView;
import dev.sluice.internal.row.PositionedRows;
import java.io.IOException;
import java.util.Iterator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;

/** Rows from Iceberg's own readers, which take every format and type but cannot skip. */
final class GenericRows implements PositionedRows {
  private final CloseableIterable<Record> file;
  private final Iterator<Record> records;
  private final Types.StructType type;
  private final Wanted wanted;
  private final Buffer buffer = new Buffer(0);
  private final RowView row;
  private long position = -1;

  /** The records are all of a file's, so counting them gives their positions. */
  GenericRows(CloseableIterable<Record> file, Schema projection, Wanted wanted) {
    this.file = file;
    this.records = file.iterator();
    this.type = projection.asStruct();
    this.wanted = wanted;
    this.row = new RowView(projection.columns().size());
  }

  @Override
  public boolean next() {
    long next = wanted.from(position + 1);
    while (next != END && records.hasNext()) {
      Record record = records.next();
      if (++position == next) {
        buffer.clear();
        Records.addFields(buffer, type, record);
        row.view(buffer);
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
    return row;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
