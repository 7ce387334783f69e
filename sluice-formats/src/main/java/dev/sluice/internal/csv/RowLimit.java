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
    String place = file + ", line " + line;
    return inQuotes
        ? new SluiceException(
            ErrorCode.LIMIT_EXCEEDED,
            "%s: a quote in this row is still open after %s, the limit for a row. Close it, or raise %s if the row really is that long."
                .formatted(place, new ByteSize(bytes), option))
        : exceeded(place);
  }

  public SluiceException exceeded(String place) {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED,
        "%s: the row is longer than the limit of %s. Raise %s."
            .formatted(place, new ByteSize(bytes), option));
  }
}
