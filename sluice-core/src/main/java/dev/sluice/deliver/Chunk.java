package dev.sluice.deliver;

import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/** A part of a window, which is acknowledged as a whole. Only Sluice implements it. */
public interface Chunk {
  /** Its place in the window, from 0. */
  long number();

  /** The rows, as Iceberg's generic records. */
  CloseableIterable<Record> rows();
}
