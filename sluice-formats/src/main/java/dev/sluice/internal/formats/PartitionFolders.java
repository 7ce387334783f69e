package dev.sluice.internal.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Utf8;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParsers;
import java.io.File;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The columns that folders such as {@code day=2025-03-04} give the files in them, as Hive and Spark
 * lay tables out. A folder's value stands where a file lacks that column.
 *
 * @param values by name. NULL is empty
 * @param zone of a time that has no offset
 */
public record PartitionFolders(Map<String, String> values, @Nullable ZoneId zone) {
  public static final PartitionFolders NONE = new PartitionFolders(Map.of(), null);

  private static final Pattern FOLDER = Pattern.compile("(?s)(?:^|/)([^/=]+)=([^/]*)(?=/)");
  private static final Pattern ESCAPE = Pattern.compile("(?:%\\p{XDigit}{2})+");
  private static final String NULL = "__HIVE_DEFAULT_PARTITION__";

  /**
   * The folders in a path give their columns. For a relative path, so do those above it whose
   * columns the table has, so that a file's rows are the same from every working directory.
   */
  public static PartitionFolders of(String path, @Nullable ZoneId zone, ColumnNames table) {
    Map<String, String> values = new LinkedHashMap<>();
    // The name of a stream leads to no file.
    if (new File(path.split("/", 2)[0]).exists()) {
      values.putAll(valuesIn(new File(path).toURI().normalize().getPath()));
      values.keySet().removeIf(name -> table.find(name) < 0);
    }
    values.putAll(valuesIn(path));
    return values.isEmpty() ? NONE : new PartitionFolders(values, zone);
  }

  private static Map<String, String> valuesIn(String path) {
    Map<String, String> values = new LinkedHashMap<>();
    for (Matcher folder = FOLDER.matcher(path); folder.find(); ) {
      if (folder.group().contains("\uFFFD")) {
        throw new SluiceException(
            ErrorCode.BAD_INPUT,
            path
                + ": a folder's name is not text in this locale. Set LANG=C.UTF-8, rename the"
                + " folder, or say --partition-folders off.");
      }
      values.put(
          unescape(folder.group(1)), folder.group(2).equals(NULL) ? "" : unescape(folder.group(2)));
    }
    return values;
  }

  /** The input's decoder, with these values as the defaults of the table's columns. */
  public Decoder decoder(Function<TableColumns, Decoder> input, TableColumns table) {
    Map<Integer, Buffer> cells = new HashMap<>();
    Map<Integer, Fault> faults = new TreeMap<>();
    values.forEach(
        (name, value) -> {
          int column = table.names().find(name);
          if (column < 0) {
            return;
          }
          Buffer cell = new Buffer(0);
          if (value.isEmpty() || !parse(value, table, column, cell)) {
            cell.clear();
            Cells.addNull(cell);
            if (!value.isEmpty() || table.isRequired(column)) {
              faults.put(
                  column,
                  value.isEmpty() ? table.missing(column, value) : table.misfit(column, value));
            }
          }
          cells.put(column, cell);
        });
    Decoder rows = input.apply(cells.isEmpty() ? table : table.withDefaults(cells));
    return faults.isEmpty() ? rows : rows.then(row -> firstMisfit(row, faults));
  }

  private boolean parse(String value, TableColumns table, int column, Buffer cell) {
    Type type = table.field(column).type();
    return type.isPrimitiveType()
        && ValueParsers.of(type, table.spelling(column), zone).parse(value, cell);
  }

  /** Makes a bad row of each that has no value of its own where a folder's does not fit. */
  private static @Nullable Fault firstMisfit(Row row, Map<Integer, Fault> faults) {
    return faults.entrySet().stream()
        .filter(column -> Cells.isNull(row.data(), row.cell(column.getKey())))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(null);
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

  /** The files' own columns, and after them those that only their folders give. */
  public static Guesses addTo(Guesses own, List<Input> files, ColumnUses uses) {
    List<FoundColumn> columns = new ArrayList<>(own.columns());
    for (FoundColumn given :
        guess(files.stream().map(file -> file.folders().values()).toList(), uses)) {
      int place =
          new ColumnNames(columns.stream().map(FoundColumn::name).toList()).find(given.name());
      if (place < 0) {
        columns.add(given);
        Optional<String> unusable =
            ColumnNames.findUnusable(columns.stream().map(FoundColumn::name).toList());
        if (unusable.isPresent()) {
          throw new SluiceException(
              ErrorCode.BAD_INPUT,
              "With its folders, the input has "
                  + unusable.get()
                  + ", or say --partition-folders off.");
        }
      } else if (columns.get(place).basis() == FoundColumn.Basis.UNSEEN) {
        columns.set(place, new FoundColumn(columns.get(place).name(), given.type(), given.basis()));
      }
    }
    return new Guesses(columns, own.complete());
  }

  /** Its columns, with the types of its own values. */
  public List<FoundColumn> guess(ColumnUses uses) {
    return guess(List.of(values), uses);
  }

  /** The columns that these files' folders give, with types that fit every value. */
  private static List<FoundColumn> guess(List<Map<String, String>> files, ColumnUses uses) {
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
