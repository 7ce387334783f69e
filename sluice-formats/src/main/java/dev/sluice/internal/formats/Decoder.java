package dev.sluice.internal.formats;

import dev.sluice.internal.row.Row;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Turns one input's splits into rows of the table. For one thread. */
public interface Decoder {
  void reset(Split split) throws IOException;

  /** Moves to the split's next row. */
  boolean next() throws IOException;

  /** The row's number. It rises from row to row, and is below the next split's first. */
  long line();

  /** The room to make for the row's cells. Refuses a row that is over the limit. */
  int mostBytes();

  /** Adds the row's cells, or some of them and says what is wrong. */
  @Nullable Fault parse(Row row);

  /** The row as the input has it, cut to about this many bytes. */
  String text(int mostBytes);
}
