package dev.sluice.internal.formats;

/** Goes through the rows of one input's splits. For one thread. */
public interface RowCursor {
  void reset(Split split);

  /** Moves to the split's next row. */
  boolean next();

  /** The row's number. It rises from row to row, and is below the next split's first. */
  long line();

  /** The row as the input has it, cut to about this many bytes. */
  String text(int mostBytes);
}
