package dev.sluice.internal.text;

import static dev.sluice.connector.Errors.check;

/** Refuses the values that an option cannot take. */
public final class OptionChecks {
  private OptionChecks() {}

  public static void checkDelimiter(char character) {
    check(
        character > 0 && character < 128 && "\"\r\n".indexOf(character) < 0,
        "--delimiter must be one ASCII character, and not a quote or a line break.");
  }

  public static void checkDepth(int levels) {
    check(levels > 0 && levels <= 256, "--max-depth must be from 1 to 256.");
  }
}
