package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import java.util.Arrays;

/** Finds where the rows of JSON text start and end, without checking what is in them. */
abstract class RowFinder {
  private int[] bounds = new int[0];
  private int rows;
  private int mostRows;

  /** Where the text that belongs to later rows begins. */
  protected int cut;

  /** The line feeds before the cut. */
  protected int lines;

  protected int scanned;

  /** Begins again at the start of new text, which begins at the last cut. */
  void restart(int blockSize) {
    mostRows = Math.max(1, blockSize / 32);
    bounds = new int[2 * Math.min(mostRows, Math.max(8, rows + rows / 8))];
    rows = 0;
    cut = 0;
    lines = 0;
    scanned = 0;
  }

  /** Goes on through the text until its end, or until a block has enough rows. */
  abstract void scan(Buffer text) throws Malformed;

  /** Takes note that the file ends with this text, which has been scanned. */
  abstract void end(Buffer text) throws Malformed;

  /** Returns whether there is room for another. */
  protected final boolean add(int start, int end) {
    if (2 * rows == bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * bounds.length);
    }
    bounds[2 * rows] = start;
    bounds[2 * rows + 1] = end;
    return ++rows < mostRows;
  }

  final JsonBlock block(Buffer text, long firstRow, long textLine) {
    return new JsonBlock(text, firstRow, textLine, bounds, rows);
  }

  /** The text at the cut is not rows. The message is a clause. */
  static final class Malformed extends Exception {
    private static final long serialVersionUID = 1L;

    Malformed(String clause) {
      super(clause);
    }
  }
}
