package dev.sluice.internal.json;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;

/**
 * How many members an object may have, and how deep values may nest.
 *
 * @param cellBytes how far nested values may fill a buffer. They can outgrow their text many times
 *     over, since a struct has a cell for each field that an object leaves out.
 */
public record JsonLimits(int columns, int depth, int cellBytes) {
  /** For text that has been checked already. */
  public static final JsonLimits NONE = new JsonLimits(Integer.MAX_VALUE, Integer.MAX_VALUE);

  public JsonLimits(int columns, int depth) {
    this(columns, depth, Integer.MAX_VALUE);
  }

  public SluiceException tooWide() {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED,
        "there are more columns than the limit of %d. Raise --max-columns".formatted(columns));
  }

  static SluiceException tooDeep() {
    return new SluiceException(
        ErrorCode.LIMIT_EXCEEDED, "values are nested deeper than the limit. Raise --max-depth");
  }

  boolean checkRoom(Buffer cells) {
    if (cells.size() > cellBytes) {
      throw new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "the row is longer than the limit, once its structs have all their fields. Raise"
              + " --max-row-size and --memory, or make the column a string with --schema");
    }
    return true;
  }
}
