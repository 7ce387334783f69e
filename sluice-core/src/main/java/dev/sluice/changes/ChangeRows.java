package dev.sluice.changes;

import java.io.Closeable;
import java.io.IOException;
import org.apache.iceberg.data.Record;

/** Changes, one after another. For one thread. Only Sluice implements it. */
public interface ChangeRows extends Closeable {
  /** Moves to the next change, or the first. Returns false at the end. */
  boolean next() throws IOException;

  /** Whether the row is gone. Otherwise it is new, or replaces the row with its key. */
  boolean isDelete();

  /** A new generic record. Of a deleted row that has a key, only the key is filled in. */
  Record record();
}
