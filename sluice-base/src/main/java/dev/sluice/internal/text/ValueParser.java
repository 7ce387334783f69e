package dev.sluice.internal.text;

import dev.sluice.cells.Buffer;

/** Turns the text of one value into a cell, exactly or not at all. Thread-safe. */
public interface ValueParser {
  /**
   * Adds the cell, or returns false and adds nothing. The text is not empty; its array is padded.
   */
  boolean parse(byte[] text, int from, int to, Buffer row);
}
