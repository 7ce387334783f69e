package dev.sluice.changes.internal;

import dev.sluice.cells.Records;
import dev.sluice.changes.ChangeRows;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** Changes that are held as cells. */
public abstract class CellRows implements ChangeRows {
  private static final int DELETE_FLAG_BYTES = 28;

  private final Types.StructType type;

  private long count;
  private LongConsumer atEnd = rows -> {};

  protected CellRows(Schema schema) {
    this.type = schema.asStruct();
  }

  /** Moves as {@link #next} does. */
  protected abstract boolean move() throws IOException;

  /** Tells how many rows there were, if they are read to their end. */
  public final CellRows countingTo(LongConsumer total) {
    atEnd = total;
    return this;
  }

  @Override
  public final boolean next() throws IOException {
    if (move()) {
      count++;
      return true;
    }
    atEnd.accept(count);
    return false;
  }

  @Override
  public final Record record() {
    return Records.read(type, cells());
  }

  /** About what a row takes as text beside its values: names, punctuation, digits and a flag. */
  static long textOverhead(Schema schema) {
    return DELETE_FLAG_BYTES
        + schema.columns().stream().mapToLong(column -> column.name().length() + 12).sum();
  }
}
