package dev.sluice.internal.row;

import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import java.io.Closeable;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Chosen rows of one file, in order. */
public interface PositionedRows extends Closeable {
  /** What {@link Wanted#from} returns when no more rows are wanted. */
  long END = Long.MAX_VALUE;

  /** Every row. */
  Wanted ALL = position -> position;

  /** Chooses rows by position. */
  interface Wanted {
    /** The first wanted position that is not before this one. */
    long from(long position);
  }

  /** The rows whose bits are set. */
  static Wanted among(BitSet rows) {
    return position -> {
      int next = rows.nextSetBit((int) position);
      return next < 0 ? END : next;
    };
  }

  boolean next() throws IOException;

  long position();

  /** The current row. The view is reused, and must be asked for again for each row. */
  RowView cells();

  /** Null unless the rows come a column at a time. */
  default @Nullable ColumnBatch batch() {
    return null;
  }
}
