package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;

/** Objects in arrays or one after another, laid out over lines in any way. */
final class ObjectFinder extends RowFinder {
  /** What may come next, between rows. */
  private enum Expecting {
    ARRAY_OR_ROW,
    ROW_OR_END,
    COMMA_OR_END,
    ROW
  }

  private Expecting expecting = Expecting.ARRAY_OR_ROW;

  // Within the row that starts at the cut.
  private int depth;
  private boolean quoted;
  private int linesInRow;

  @Override
  void restart(int blockSize) {
    super.restart(blockSize);
    depth = 0;
    quoted = false;
    linesInRow = 0;
  }

  @Override
  void scan(Buffer text) throws Malformed {
    byte[] bytes = text.array();
    while (scanned < text.size()) {
      if (depth == 0 && bytes[scanned] != '{') {
        passBetween(bytes[scanned]);
        cut = ++scanned;
      } else if (expecting == Expecting.COMMA_OR_END) {
        throw new Malformed("a comma is missing between two objects. Add it");
      } else if (findEnd(bytes, text.size())) {
        boolean room = add(cut, scanned);
        cut = scanned;
        lines += linesInRow;
        linesInRow = 0;
        expecting = expecting == Expecting.ARRAY_OR_ROW ? expecting : Expecting.COMMA_OR_END;
        if (!room) {
          return;
        }
      }
    }
  }

  private void passBetween(byte character) throws Malformed {
    if (character == '\n') {
      lines++;
    } else if (character == '[' && expecting == Expecting.ARRAY_OR_ROW) {
      expecting = Expecting.ROW_OR_END;
    } else if (character == ',' && expecting == Expecting.COMMA_OR_END) {
      expecting = Expecting.ROW;
    } else if (character == ']' && expecting == Expecting.ROW) {
      throw new Malformed("the array ends with a comma, which JSON forbids. Remove it");
    } else if (character == ']' && expecting != Expecting.ARRAY_OR_ROW) {
      expecting = Expecting.ARRAY_OR_ROW;
    } else if (character != ' ' && character != '\r' && character != '\t') {
      throw new Malformed(
          "this is not a JSON object. Each row must be one: on a line of its own, or in an array");
    }
  }

  /** Returns whether the row's closing brace was reached. An escape may step past the end. */
  private boolean findEnd(byte[] bytes, int size) {
    int at = scanned;
    int open = depth;
    boolean inString = quoted;
    do {
      byte character = bytes[at++];
      if (character == '"') {
        inString = !inString;
      } else if (inString) {
        at += character == '\\' ? 1 : 0;
      } else if (character == '{') {
        open++;
      } else if (character == '}') {
        open--;
      } else if (character == '\n') {
        linesInRow++;
      }
    } while (at < size && open > 0);
    scanned = at;
    depth = open;
    quoted = inString;
    return open == 0;
  }

  @Override
  void end(Buffer text) throws Malformed {
    if (depth > 0 || expecting != Expecting.ARRAY_OR_ROW) {
      throw new Malformed(
          "the %s is still open at the end of the file. Close it, or export the file again if it was cut short"
              .formatted(depth > 0 ? "object that starts here" : "array"));
    }
  }
}
