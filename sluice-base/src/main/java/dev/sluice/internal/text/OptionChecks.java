package dev.sluice.internal.text;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/** Refuses the values that an option cannot take. */
public final class OptionChecks {
  private OptionChecks() {}

  public static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new SluiceException(ErrorCode.INVALID_ARGUMENT, otherwise);
    }
  }

  public static void checkDelimiter(char character) {
    check(
        character > 0 && character < 128 && "\"\r\n".indexOf(character) < 0,
        "--delimiter must be one ASCII character, and not a quote or a line break.");
  }

  public static void checkDepth(int levels) {
    check(levels > 0 && levels <= 256, "--max-depth must be from 1 to 256.");
  }
}
