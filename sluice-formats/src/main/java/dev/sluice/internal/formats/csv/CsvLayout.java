package dev.sluice.internal.formats.csv;

import dev.sluice.internal.csv.CsvSyntax;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a file's rows are, and what its columns are called.
 *
 * @param doubledEnds whether lines end with CR CR LF, which makes every second one blank
 * @param skippedLines those above the header, or above the first row
 * @param names none if the file has no records at all
 * @param header null if there is none
 * @param spareDelimiters how many delimiters may end a line, with nothing after them
 * @param hasLabels whether each of the first rows starts with something other than a number
 */
record CsvLayout(
    CsvSyntax syntax,
    Charset encoding,
    boolean doubledEnds,
    int skippedLines,
    List<String> names,
    @Nullable Header header,
    int spareDelimiters,
    boolean hasLabels) {
  /**
   * @param lastLine that of the dashes beneath it, if there are any
   * @param text as it is written, with a character for each byte
   */
  record Header(long line, long lastLine, String text, Basis basis) {}

  /** What the first rows say about whether the line above them is a header. */
  enum Basis {
    /** It has a name above numbers or dates, or the user has said that it is one. */
    SHOWN,
    /** All columns are text. */
    ASSUMED,
    /** It is just like the rows. */
    CONTRADICTED
  }
}
