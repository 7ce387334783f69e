package dev.sluice.doris.internal.encode;

import dev.sluice.cells.Buffer;

/** Writes a cell that is not NULL as the text that Doris casts to its column. For one thread. */
interface ValueWriter {
  /** Throws {@link Unfit} for a value that the column would change. */
  void write(byte[] data, int cell, Buffer out);

  /** What the text can hold, and so how it must be enclosed. */
  enum Form {
    /** A JSON number or boolean. */
    BARE,
    /** ASCII that needs no escapes. */
    PLAIN,
    /** Anything. */
    TEXT
  }

  /** A writer, and the form of what it writes. */
  record Formed(Form form, ValueWriter writer) {}
}
