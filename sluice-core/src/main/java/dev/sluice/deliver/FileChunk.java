package dev.sluice.deliver;

import java.util.Iterator;
import java.util.function.Supplier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/** The live rows of one data file, counted as the sink takes them. */
final class FileChunk implements Chunk {
  private final long number;
  private final Supplier<CloseableIterable<Record>> reader;
  private long rowsRead = -1;

  FileChunk(long number, Supplier<CloseableIterable<Record>> reader) {
    this.number = number;
    this.reader = reader;
  }

  @Override
  public long number() {
    return number;
  }

  @Override
  public CloseableIterable<Record> rows() {
    CloseableIterable<Record> rows = reader.get();
    return CloseableIterable.combine(() -> counting(rows.iterator()), rows);
  }

  private Iterator<Record> counting(Iterator<Record> rows) {
    return new Iterator<>() {
      private long count;

      @Override
      public boolean hasNext() {
        boolean more = rows.hasNext();
        if (!more) {
          rowsRead = count;
        }
        return more;
      }

      @Override
      public Record next() {
        count++;
        return rows.next();
      }
    };
  }

  /** Whether the rows were read to their end, and this is their number. */
  boolean hasExactly(long rows) {
    return rowsRead >= 0 && rowsRead == rows;
  }
}
