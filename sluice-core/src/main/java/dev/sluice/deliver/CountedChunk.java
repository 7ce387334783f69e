package dev.sluice.deliver;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.changes.ChangeRows;
import dev.sluice.changes.internal.ChangeSource;
import dev.sluice.changes.internal.Cut;
import java.io.IOException;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** A {@link Chunk} that counts its rows as the sink takes them. */
final class CountedChunk implements Chunk {
  private final long number;
  private final Cut cut;
  private final ChangeSource changes;
  private volatile long rowsRead = -1;

  CountedChunk(long number, Cut cut, ChangeSource changes) {
    this.number = number;
    this.cut = cut;
    this.changes = changes;
  }

  @Override
  public long number() {
    return number;
  }

  @Override
  public ChangeRows rows() throws IOException {
    return new Rows(changes.read(cut));
  }

  /** Whether the rows were read to their end, and this is their number. */
  boolean hasExactly(long rows) {
    return rowsRead >= 0 && rowsRead == rows;
  }

  private final class Rows implements ChangeRows {
    private final ChangeRows rows;
    private long count;

    Rows(ChangeRows rows) {
      this.rows = rows;
    }

    @Override
    public boolean next() throws IOException {
      if (rows.next()) {
        count++;
        return true;
      }
      rowsRead = count;
      return false;
    }

    @Override
    public boolean isDelete() {
      return rows.isDelete();
    }

    @Override
    public Record record() {
      return rows.record();
    }

    @Override
    public RowView cells() {
      return rows.cells();
    }

    @Override
    public @Nullable ColumnBatch batch() {
      return rows.batch();
    }

    @Override
    public void close() throws IOException {
      rows.close();
    }
  }
}
