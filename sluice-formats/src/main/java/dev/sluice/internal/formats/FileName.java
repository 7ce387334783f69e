package dev.sluice.internal.formats;

import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The last part of a file's path, without any ending for compression.
 *
 * @param extension in lower case, and empty if there is none
 */
public record FileName(String stem, String extension) {
  private static final Pattern COMPRESSED =
      Pattern.compile("(?i)\\.(gz|gzip|zst|zstd|bz2|xz|lz4|snappy)$");

  public static FileName of(String path) {
    String name = COMPRESSED.matcher(path.substring(path.lastIndexOf('/') + 1)).replaceFirst("");
    int dot = name.lastIndexOf('.');
    return dot < 0
        ? new FileName(name, "")
        : new FileName(name.substring(0, dot), name.substring(dot + 1).toLowerCase(Locale.ROOT));
  }

  /** Whether it is how Dumpling and mydumper name the definition of something. */
  public boolean isSchema() {
    return extension.equals("sql")
        && stem.matches("(?is).*-schema(-(create|view|triggers?|post|sequence))?");
  }
}
