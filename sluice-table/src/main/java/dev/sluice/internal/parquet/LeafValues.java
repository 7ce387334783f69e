package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import java.io.IOException;

/** The levels and values of one primitive column, in order. It starts at the first. */
interface LeafValues {
  /** The repetition level, which is 0 past the end. */
  int repetition();

  /** The definition level, which is -1 past the end. */
  int definition();

  /** Adds the value, which is not NULL, as a cell, and moves on. */
  void take(Buffer out) throws IOException;

  /** Moves on from a level that has no value. */
  void skip() throws IOException;
}
