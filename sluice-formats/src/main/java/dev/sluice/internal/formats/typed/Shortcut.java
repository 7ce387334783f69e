package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Utf8;

/**
 * A conversion that leaves most cells as they are, with a quick test for those. A row whose cells
 * all pass is copied in one piece.
 *
 * @param full is for the cells that do not pass
 */
record Shortcut(Test test, long least, long most, Conversion full) implements Conversion {
  /** For values that are the same in the file and the table. */
  static final Shortcut COPY =
      new Shortcut(Test.ALWAYS, 0, 0, (data, cell, out) -> Cells.addCell(out, data, cell));

  enum Test {
    ALWAYS,
    IN_RANGE,
    TEXT
  }

  /** For cells that are numbers. The ends count as inside. */
  static Shortcut inRange(long least, long most, Conversion full) {
    return new Shortcut(Test.IN_RANGE, least, most, full);
  }

  static Shortcut ifText(Conversion otherwise) {
    return new Shortcut(Test.TEXT, 0, 0, otherwise);
  }

  /** The cell is not NULL, and the next starts at {@code end}. */
  boolean keeps(byte[] data, int cell, int end) {
    if (test == Test.IN_RANGE) {
      long number = Cells.number(data, cell);
      return number >= least && number <= most;
    }
    return test == Test.ALWAYS
        || (test == Test.TEXT && Utf8.isValid(data, Cells.payload(data, cell), end));
  }

  @Override
  public void add(byte[] data, int cell, Buffer out) throws Misfit {
    if (keeps(data, cell, Cells.end(data, cell))) {
      Cells.addCell(out, data, cell);
    } else {
      full.add(data, cell, out);
    }
  }
}
