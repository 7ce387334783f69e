package dev.sluice.fuzz;

import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.csv.CsvFormat;
import dev.sluice.load.CsvOptions;
import java.io.IOException;
import java.util.Arrays;

/** CSV, with all that is guessed of it. The first byte chooses the options. */
public final class CsvTarget {
  private CsvTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    if (content.length == 0) {
      return;
    }
    int bits = content[0];
    CsvChoices choices =
        new CsvChoices(
            (bits & 1) == 0
                ? null
                : (bits & 64) == 0 ? CsvOptions.Dialect.MYSQL : CsvOptions.Dialect.POSTGRES,
            (bits & 2) != 0 ? (Integer) CsvSyntax.NO_QUOTE : null,
            (bits & 4) != 0 ? (Boolean) false : null,
            null,
            (bits & 8) != 0 ? (Boolean) true : null,
            false,
            null,
            (bits & 16) != 0 ? (Character) ',' : null,
            (bits & 32) != 0 ? CsvOptions.DateOrder.DMY : null,
            null);
    Reading.check(
        Arrays.copyOfRange(content, 1, content.length), Reading.settings(choices), CsvFormat::new);
  }
}
