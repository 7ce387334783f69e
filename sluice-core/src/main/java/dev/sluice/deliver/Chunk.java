package dev.sluice.deliver;

import dev.sluice.changes.ChangeRows;
import java.io.IOException;

/**
 * A part of a window. No two chunks of a sorted window share a key. A chunk has the same rows in
 * the same order whenever it is read, in any process. Only Sluice implements it.
 */
public interface Chunk {
  /** Its place in the window, from 0. */
  long number();

  ChangeRows rows() throws IOException;
}
