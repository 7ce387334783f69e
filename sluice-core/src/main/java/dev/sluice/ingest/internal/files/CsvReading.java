package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.formats.csv.CsvInput;
import org.jspecify.annotations.Nullable;

/**
 * How one input of CSV is read. Its columns are found at its first new row, so an input with none
 * is not studied. Once they are known, the copy of its start is no longer needed.
 */
final class CsvReading {
  private final CsvInput input;
  private @Nullable CsvStart start;
  private @Nullable RowColumns columns;

  CsvReading(CsvStart start) {
    this.input = start.input();
    this.start = start;
  }

  CsvInput input() {
    return input;
  }

  @Nullable RowColumns columnsIfKnown() {
    return columns;
  }

  RowColumns columns() {
    if (columns == null) {
      columns = requireNonNull(start).columns();
      start = null;
    }
    return columns;
  }
}
