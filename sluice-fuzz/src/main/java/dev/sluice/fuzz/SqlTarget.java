package dev.sluice.fuzz;

import dev.sluice.internal.formats.CsvChoices;
import java.io.IOException;

/** Scripts of SQL: their statements, definitions and values. */
public final class SqlTarget {
  private SqlTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    Reading.checkDump(content, Reading.settings(CsvChoices.NONE));
  }
}
