package dev.sluice.changes.internal;

import dev.sluice.internal.io.StoredList;
import java.io.IOException;

/** A window's changes, in an order that is the same whenever they are read. Thread-safe. */
public interface ChangeSource {
  /** Divides them into chunks of roughly this many bytes as text. */
  void cut(long chunkBytes, StoredList<Cut> cuts) throws IOException;

  CellRows read(Cut cut) throws IOException;

  default CellRows readAll() throws IOException {
    return read(Cut.EVERYTHING);
  }

  /** About the most memory that one reader of a chunk holds, where its files decide that. */
  default long readerBytes() {
    return 0;
  }

  /** How many of the changes are deletes. */
  long deletes();

  /** Names the first row that is deleted. Empty if none is. */
  String firstDelete();
}
