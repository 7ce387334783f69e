package dev.sluice.internal.csv;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/**
 * The longest row that is read. It also bounds what an unclosed quote can swallow.
 *
 * @param option the flag to raise for a longer one
 */
public record RowLimit(int bytes, String option) {
  public SluiceException exceeded(String file, long line, boolean inQuotes) {
    String row = "%s, line %d: ".formatted(file, line);
    ByteSize size = new ByteSize(bytes);
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED,
        inQuotes
            ? "%sa quote in this row is still open after %s, the limit for a row. Close it, or raise %s if the row really is that long."
                .formatted(row, size, option)
            : "%sthe row is longer than the limit of %s. Raise %s.".formatted(row, size, option));
  }
}
