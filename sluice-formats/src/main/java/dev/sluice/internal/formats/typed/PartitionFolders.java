package dev.sluice.internal.formats.typed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.Utf8;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The columns that folders such as {@code day=2025-03-04} give the files in them, as Hive and Spark
 * lay tables out.
 */
final class PartitionFolders {
  private static final Pattern FOLDER = Pattern.compile("(?s)(?:^|/)([^/=]+)=([^/]*)(?=/)");
  private static final Pattern ESCAPE = Pattern.compile("(?:%\\p{XDigit}{2})+");
  private static final String NULL = "__HIVE_DEFAULT_PARTITION__";

  private PartitionFolders() {}

  /** The values by name, less those that the file has a column for. NULL is empty. */
  static Map<String, String> of(String path, List<String> inFile) {
    ColumnNames own = new ColumnNames(inFile);
    Map<String, String> values = new LinkedHashMap<>();
    for (Matcher folder = FOLDER.matcher(path); folder.find(); ) {
      String name = unescape(folder.group(1));
      if (own.find(name) < 0) {
        values.put(name, folder.group(2).equals(NULL) ? "" : unescape(folder.group(2)));
      }
    }
    return values;
  }

  private static String unescape(String text) {
    return ESCAPE
        .matcher(text)
        .replaceAll(
            escaped -> {
              Buffer bytes = Buffer.of(HexFormat.of().parseHex(escaped.group().replace("%", "")));
              boolean isText = Utf8.isValid(bytes.array(), 0, bytes.size());
              return Matcher.quoteReplacement(
                  isText ? new String(bytes.toByteArray(), UTF_8) : escaped.group());
            });
  }

  /** The columns that these files' folders give, with types that fit every value. */
  static List<FoundColumn> guess(List<Map<String, String>> files, ColumnUses uses) {
    Map<String, TypeGuess> guesses = new LinkedHashMap<>();
    for (Map<String, String> file : files) {
      file.forEach(
          (name, value) -> {
            TypeGuess guess = guesses.computeIfAbsent(name, any -> new TypeGuess());
            Buffer text = Buffer.of(value.getBytes(UTF_8));
            if (text.size() > 0) {
              guess.see(text.array(), 0, text.size());
            }
          });
    }
    return guesses.entrySet().stream()
        .map(
            column ->
                new FoundColumn(
                    column.getKey(),
                    typeOf(
                        column.getKey(),
                        column.getValue().type(uses.isInKey(column.getKey())),
                        files),
                    column.getValue().isEmpty()
                        ? FoundColumn.Basis.UNSEEN
                        : FoundColumn.Basis.GUESSED))
        .toList();
  }

  /** Versions such as 1.1 and 1.10 are not one number. */
  private static Type typeOf(String column, Type guessed, List<Map<String, String>> files) {
    if (!(guessed instanceof Types.DecimalType)) {
      return guessed;
    }
    List<String> texts =
        files.stream()
            .map(file -> file.getOrDefault(column, ""))
            .filter(text -> !text.isEmpty())
            .distinct()
            .toList();
    return texts.stream()
                .map(text -> text.contains(".") ? text.replaceFirst("\\.?0*$", "") : text)
                .distinct()
                .count()
            < texts.size()
        ? Types.StringType.get()
        : guessed;
  }
}
