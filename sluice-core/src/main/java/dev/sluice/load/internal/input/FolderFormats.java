package dev.sluice.load.internal.input;

import dev.sluice.internal.formats.FileFormats;
import dev.sluice.internal.formats.FileName;
import dev.sluice.load.InputFormat;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which of a folder's files are loaded. Where it holds CSV, only that is, unless the user names a
 * format: JSON beside CSV is as likely a manifest or a second copy as more rows. In a dump the
 * definitions tell which files are rows.
 */
record FolderFormats(Set<InputFormat> formats, boolean chosen, boolean dump) {
  static FolderFormats of(List<String> files, @Nullable InputFormat named, boolean expectsDump) {
    if (named != null) {
      return new FolderFormats(Set.of(named), true, false);
    }
    Set<FileName> names = files.stream().map(FileName::of).collect(Collectors.toSet());
    if (expectsDump || names.stream().anyMatch(name -> isDumped(name, names))) {
      return new FolderFormats(
          Set.of(InputFormat.SQL, InputFormat.CSV, InputFormat.PARQUET), true, true);
    }
    boolean hasCsv =
        files.stream()
            .anyMatch(file -> FileFormats.byName(file).equals(Optional.of(InputFormat.CSV)));
    return new FolderFormats(
        hasCsv ? Set.of(InputFormat.CSV) : EnumSet.allOf(InputFormat.class), false, false);
  }

  /**
   * Whether it is named as Dumpling and mydumper name a table's definition, or as mysqldump names
   * its rows.
   */
  private static boolean isDumped(FileName name, Set<FileName> all) {
    return (name.isSchema() && name.stem().contains("."))
        || (name.extension().equals("txt") && all.contains(new FileName(name.stem(), "sql")));
  }

  Optional<String> whyNot(String file) {
    Optional<InputFormat> format = FileFormats.byName(file);
    if (format.filter(formats::contains).isPresent()
        || (dump && FileName.of(file).extension().equals("txt"))) {
      return Optional.empty();
    } else if (format.isPresent() && !chosen) {
      return Optional.of(
          "not named as CSV or TSV, as others in the folder are; to load it too, name it, or the"
              + " folder's files with *");
    }
    return Optional.of(
        "not named as " + (formats.equals(Set.of(InputFormat.CSV)) ? "CSV or TSV" : describe()));
  }

  String describe() {
    if (formats.size() > 1) {
      return dump ? ".sql, .csv, .txt or .parquet" : ".csv, .tsv, .json, .jsonl, .parquet or .sql";
    }
    return switch (formats.iterator().next()) {
      case CSV -> ".csv or .tsv";
      case JSON -> ".json or .jsonl";
      case PARQUET -> ".parquet";
      case AVRO -> ".avro";
      case ORC -> ".orc";
      case SQL -> ".sql";
    };
  }
}
