package dev.sluice.fuzz;

import java.io.IOException;

/** Whatever is told by its first bytes: compressed files, archives, Avro and ORC. */
public final class FilesTarget {
  private FilesTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    Reading.checkAny(content);
  }
}
