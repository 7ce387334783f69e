package dev.sluice.fuzz;

import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.parquet.ParquetFormat;
import java.io.IOException;

/** Parquet's footers and pages. */
public final class ParquetTarget {
  private ParquetTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    Reading.check(content, Reading.settings(CsvChoices.NONE), ParquetFormat::new);
  }
}
