package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.Split;
import java.util.stream.IntStream;

/**
 * The rows of a block, as where each starts and ends in the text.
 *
 * @param textLine the line of the file on which the text starts
 * @param bounds two for each row. A blank line is a row with no text.
 */
@SuppressWarnings("ArrayRecordComponent")
record JsonBlock(Buffer text, long firstLine, long textLine, int[] bounds, int rows)
    implements Split {
  int start(int row) {
    return bounds[2 * row];
  }

  int end(int row) {
    return bounds[2 * row + 1];
  }

  /** The line of the file that holds this byte of the text. */
  long lineAt(int offset) {
    return textLine + IntStream.range(0, offset).filter(at -> text.array()[at] == '\n').count();
  }
}
