package dev.sluice.internal.json;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/** How many members an object may have, and how deep values may nest. */
public record JsonLimits(int columns, int depth) {
  SluiceException tooWide() {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED,
        "there are more columns than the limit of %d. Raise --max-columns".formatted(columns));
  }

  static SluiceException tooDeep() {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED, "values are nested deeper than the limit. Raise --max-depth");
  }
}
