package dev.sluice.internal.formats.csv;

import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.load.CsvOptions.DateOrder;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one file writes its values.
 *
 * @param columns one for each field
 * @param flags those that would say what was found
 * @param headerIsNoRow whether a line that repeats the header could not be a row
 */
record Notation(List<Notation.Column> columns, Map<String, String> flags, boolean headerIsNoRow) {
  /**
   * @param order null if it is not known
   * @param textHasQuotes whether every value that was seen has, but for the words for NULL
   */
  record Column(Mark mark, @Nullable DateOrder order, boolean textHasQuotes) {}

  /** Before any value has been seen. */
  static Notation plain(int fields) {
    return new Notation(
        Collections.nCopies(fields, new Column(Mark.PLAIN, null, false)), Map.of(), false);
  }
}
