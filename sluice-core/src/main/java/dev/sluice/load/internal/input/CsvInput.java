package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.text.ValueText;
import dev.sluice.load.internal.plan.LoadSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An input whose header has been read.
 *
 * @param number its place in input order
 */
public record CsvInput(int number, Input input, CsvHeader header) {
  public static List<CsvInput> open(
      List<Input> inputs, LoadSettings.Reading reading, RowLimit limit) throws IOException {
    List<CsvInput> opened = new ArrayList<>();
    // Thousands of files usually have one header, which need not be held thousands of times.
    Map<CsvHeader, CsvHeader> distinct = new HashMap<>();
    for (Input input : inputs) {
      try (TextFile text = input.open(bytes -> {})) {
        CsvHeader header =
            CsvHeader.read(text, input.name(), reading.delimiter(), limit, reading.maxColumns());
        opened.add(
            new CsvInput(opened.size(), input, distinct.computeIfAbsent(header, same -> same)));
      }
    }
    return opened;
  }

  public String name() {
    return input.name();
  }

  /** For each of the table's columns, its field in this file, or -1. */
  public int[] fieldsOf(ColumnNames columns) {
    int[] fields = new int[columns.names().size()];
    Arrays.fill(fields, -1);
    for (int field = 0; field < header.names().size(); field++) {
      int column = columns.find(header.names().get(field));
      if (column < 0) {
        throw new SluiceException(
            ErrorCode.TABLE_MISMATCH,
            "%s, line %d: the table has no column %s. Its columns are: %s. Add the column to the table, or mend the header."
                .formatted(
                    name(), header.line(), ValueText.quote(header.names().get(field)), columns));
      }
      fields[column] = field;
    }
    return fields;
  }

  public CsvRecords newRecords() {
    return new CsvRecords(header.delimiter(), header.names().size());
  }

  /** Moves past the header and blank lines. With one column, a blank line is a row that is NULL. */
  public boolean nextRow(CsvRecords records) {
    while (records.next()) {
      if (records.line() > header.line() && (!records.isBlank() || header.names().size() == 1)) {
        if (header.endsWithDelimiter()) {
          records.dropTrailingDelimiter(header.names().size());
        }
        return true;
      }
    }
    return false;
  }
}
