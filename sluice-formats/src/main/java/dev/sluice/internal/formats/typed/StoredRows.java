package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import java.io.Closeable;
import java.io.IOException;

/** One pass through a file's rows, for one thread at a time. */
public interface StoredRows extends Closeable {
  boolean hasNext() throws IOException;

  /** Adds the next row's cells. Returns false, and cannot go on, if the buffer passes this size. */
  boolean addRow(Buffer out, int mostSize) throws IOException;

  /** How much of the file has been read, from 0 to 1. */
  double fractionRead();
}
