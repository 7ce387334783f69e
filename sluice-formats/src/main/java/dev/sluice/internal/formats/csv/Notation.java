package dev.sluice.internal.formats.csv;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.text.ValueText;
import dev.sluice.load.CsvOptions;
import java.util.Collections;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * How one file writes its values.
 *
 * @param columns one for each field
 */
record Notation(List<Notation.Column> columns, NullWords nulls) {
  /** How numbers are written. */
  enum Mark {
    /** With a decimal point, and no commas. */
    PLAIN,
    POINT,
    COMMA,
    /** It is not known, so a number with a point or a comma cannot be read yet. */
    UNKNOWN
  }

  /** What the file leaves open about a column, and the flag that would settle it. */
  record Ambiguity(Sighting first, String problem) {}

  /**
   * @param order null if it is not known
   * @param mayHaveNumbers whether every value that was seen could be one
   * @param mayHaveDates likewise
   * @param ofValues what matters only if the column does not turn out to be text
   * @param ofText what matters only if it does
   */
  record Column(
      Mark mark,
      CsvOptions.@Nullable DateOrder order,
      boolean mayHaveNumbers,
      boolean mayHaveDates,
      @Nullable Ambiguity ofValues,
      @Nullable Ambiguity ofText) {}

  /** Before any value has been seen. */
  static Notation plain(int fields) {
    return new Notation(
        Collections.nCopies(fields, new Column(Mark.PLAIN, null, false, false, null, null)),
        NullWords.NONE);
  }

  /** Refuses a file that could be read in two ways, now that the column's type is known. */
  void checkUnambiguous(CsvInput input, int field, Type type) {
    Ambiguity open =
        type instanceof Types.StringType
            ? columns.get(field).ofText()
            : columns.get(field).ofValues();
    if (open != null) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s, column %s: %s %s. Nothing was loaded."
              .formatted(
                  input.place(open.first().line()),
                  ValueText.quote(input.layout().names().get(field)),
                  ValueText.quote(open.first().value()),
                  open.problem()));
    }
  }

  boolean isAmbiguous() {
    return columns.stream()
        .anyMatch(column -> column.ofValues() != null || column.ofText() != null);
  }
}
