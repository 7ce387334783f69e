package dev.sluice.internal.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.formats.bytes.Decompressed;
import dev.sluice.load.InputFormat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells formats apart, by name and content. */
public final class FileFormats {
  private static final Map<String, InputFormat> EXTENSIONS =
      Map.of(
          "csv", InputFormat.CSV,
          "tsv", InputFormat.CSV,
          "tab", InputFormat.CSV,
          "json", InputFormat.JSON,
          "jsonl", InputFormat.JSON,
          "ndjson", InputFormat.JSON,
          "parquet", InputFormat.PARQUET,
          "parq", InputFormat.PARQUET,
          "pq", InputFormat.PARQUET,
          "sql", InputFormat.SQL);
  private static final int SNIFFED = 4096;
  private static final Pattern JSON_START =
      Pattern.compile(
          "\\s*+(\\[\\s*+)?\\{\\s*+(\\}|\"(?:[^\"\\\\]++|\\\\.){0,200}+\"\\s*+:)|\\s*+\\[\\s*+\\]\\s*+$");
  private static final Pattern SQL_START =
      Pattern.compile(
          "(?i)\\s*+(-- (MySQL|MariaDB) dump|/\\*M?!\\d{5}|(INSERT|REPLACE)( IGNORE)? INTO"
              + " \\S+[^\\n"
              + "]*\\s(VALUES|\\()|CREATE TABLE (IF NOT EXISTS )?\\S+\\s*\\()");

  private FileFormats() {}

  /** The format that a file's name claims, under any ending for compression. */
  public static Optional<InputFormat> byName(String name) {
    return Optional.ofNullable(EXTENSIONS.get(FileName.of(name).extension()));
  }

  /** What the first bytes plainly are; failing that, what the name claims; failing that, CSV. */
  public static InputFormat of(Input input, @Nullable Charset encoding) throws IOException {
    String start;
    try (InputStream bytes = new Decompressed(input.open(count -> {}), input.name())) {
      start = new String(bytes.readNBytes(SNIFFED), ISO_8859_1);
    }
    // After its mark a Parquet file has a page header or its footer, and either starts with 0x15.
    if (start.startsWith("PAR1\u0015") || start.startsWith("PARE\u0015")) {
      return InputFormat.PARQUET;
    }
    try (TextFile text = input.text(bytes -> {}, encoding)) {
      start = new String(text.readNBytes(SNIFFED), ISO_8859_1);
    }
    if (JSON_START.matcher(start).lookingAt()) {
      return InputFormat.JSON;
    } else if (SQL_START.matcher(start).lookingAt()) {
      return InputFormat.SQL;
    }
    return byName(input.name()).orElse(InputFormat.CSV);
  }
}
