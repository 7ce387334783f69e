package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.internal.TaggedChanges;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.columns.PartitionText;
import dev.sluice.internal.columns.SchemaText;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvGuesses;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.JsonColumns;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Turns the records under one header into cells. Its types are the table's, the user's, or guessed
 * once.
 */
final class CsvColumns {
  private static final int LONGEST_VALUE_SHOWN = 1024;

  private final CellWriter writer;
  private final Column[] columns;

  /**
   * A column, and its field in each record.
   *
   * @param declared whether the user named its type, and so allowed every spelling of its values
   */
  private record Column(String name, Type type, int field, ValueParser parser, boolean declared) {}

  /** Passes blocks of the input to a reader, for guessing types. */
  interface Sample {
    void show(Consumer<CsvBlock> reader) throws IOException;
  }

  CsvColumns(
      Ingestion ingestion,
      TableIdentifier table,
      TextSettings settings,
      String file,
      CsvHeader header,
      Sample sample)
      throws IOException {
    List<String> names = header.names();
    List<NestedField> known = ingestion.knownColumns(table);
    ColumnNames knownNames = new ColumnNames(known.stream().map(NestedField::name).toList());
    Set<String> declared =
        folded(settings.shapes().columns(table).stream().map(SchemaText.Column::name));
    Set<String> key = folded(settings.shapes().key(table).stream());
    List<Integer> fields =
        IntStream.range(0, names.size())
            .filter(field -> field != tagField(header))
            .boxed()
            .toList();
    List<Integer> unknown =
        fields.stream().filter(field -> knownNames.find(names.get(field)) < 0).toList();
    Set<String> times =
        folded(
            settings.shapes().partitionBy(table).stream()
                .filter(PartitionText.Field::needsTime)
                .map(PartitionText.Field::column));
    Map<Integer, TypeGuess> guesses =
        guess(header, unknown, times, settings.zone() != null, sample);
    List<Column> made = new ArrayList<>();
    List<NestedField> schema = new ArrayList<>();
    for (int field : fields) {
      String name = names.get(field);
      boolean inKey = key.contains(ColumnNames.fold(name));
      boolean isDeclared = declared.contains(ColumnNames.fold(name));
      TypeGuess guess = guesses.get(field);
      Type type =
          guess == null
              ? known.get(knownNames.find(name)).type()
              : CsvGuesses.type(guess, inKey, header.delimiter() == ';');
      Spelling spelling = isDeclared ? Spelling.ANY : inKey ? Spelling.KEY : Spelling.PLAIN;
      ValueParser parser =
          type.isPrimitiveType()
              ? ValueParsers.of(type, spelling, settings.zone())
              : (text, from, to, row) -> false;
      made.add(new Column(name, type, field, parser, isDeclared));
      schema.add(NestedField.optional(0, name, type));
    }
    ColumnNames all = new ColumnNames(names);
    CsvGuesses.checkHeaderIsNoRow(
        file,
        made.stream().map(Column::name).toList(),
        made.stream()
            .map(
                column ->
                    guesses.containsKey(column.field()) ? column.type() : Types.StringType.get())
            .toList(),
        all.toString(),
        "Add a header");
    checkHasColumns(
        file,
        header,
        settings.shapes().key(table),
        known.isEmpty() || unknown.size() < fields.size() || declared.size() == known.size(),
        table);
    this.columns = made.toArray(Column[]::new);
    this.writer =
        (CellWriter)
            ingestion.writer(
                SourceTable.of(
                    table, JsonColumns.schemaOf(schema), List.of(), SourceTable.Columns.OBSERVED));
  }

  /** The field that holds the tag, or -1. */
  static int tagField(CsvHeader header) {
    return new ColumnNames(header.names()).find(TaggedChanges.TAG);
  }

  private static Set<String> folded(Stream<String> names) {
    return names.map(ColumnNames::fold).collect(Collectors.toSet());
  }

  private static void checkHasColumns(
      String file, CsvHeader header, List<String> key, boolean sharesAny, TableIdentifier table) {
    ColumnNames names = new ColumnNames(header.names());
    String problem =
        key.stream()
            .filter(column -> names.find(column) < 0)
            .findFirst()
            .map(
                column ->
                    "lacks the column " + ValueText.quote(column) + ", which is part of the key")
            .orElse(
                sharesAny && !header.names().equals(List.of(TaggedChanges.TAG))
                    ? ""
                    : "shares no column with " + table);
    if (!problem.isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s, line %d: the header (%s) %s. The first row must name the columns, with no title above it."
              .formatted(file, header.line(), names, problem));
    }
  }

  private static Map<Integer, TypeGuess> guess(
      CsvHeader header, List<Integer> fields, Set<String> times, boolean zoned, Sample sample)
      throws IOException {
    Map<Integer, TypeGuess> guesses = new HashMap<>();
    fields.forEach(field -> guesses.put(field, zoned ? TypeGuess.zoned() : new TypeGuess()));
    CsvRecords records =
        new CsvRecords(CsvSyntax.standard(header.delimiter()), header.names().size());
    Set<Integer> timesOnly =
        fields.stream()
            .filter(field -> times.contains(ColumnNames.fold(header.names().get(field))))
            .collect(Collectors.toSet());
    if (!fields.isEmpty()) {
      sample.show(
          block -> {
            records.reset(block);
            while (records.next()) {
              if (header.endsWithDelimiter()) {
                records.dropTrailingDelimiters(header.names().size(), 1);
              }
              if (records.line() > header.line()
                  && records.fieldCount() == header.names().size()
                  && records.malformedField() < 0) {
                guesses.forEach(
                    (field, guess) ->
                        CsvGuesses.see(guess, timesOnly.contains(field), records, field));
              }
            }
          });
    }
    return guesses;
  }

  CellWriter writer() {
    return writer;
  }

  /** Adds the record's cells. Threads may do so at once. */
  void encode(CsvRecords records, Buffer cells) {
    byte[] text = records.text();
    for (Column column : columns) {
      int field = column.field();
      int from = records.start(field);
      int to = records.end(field);
      boolean isPlain = from < to && !records.isEscaped(field);
      boolean fits =
          isPlain
              ? column.parser().parse(text, from, to, cells)
              : addUnusual(column, records, cells);
      if (!fits) {
        throw misfit(column, records);
      }
    }
  }

  /** Doubled quotes, or nothing: NULL, unless it is a string in quotes. */
  private static boolean addUnusual(Column column, CsvRecords records, Buffer cells) {
    int field = column.field();
    if (column.type() instanceof Types.StringType && records.isQuoted(field)) {
      records.addUnescaped(field, cells);
      return true;
    }
    Cells.addNull(cells);
    return !records.isEscaped(field) && (column.declared() || !records.isDeliberatelyEmpty(field));
  }

  private static SluiceException misfit(Column column, CsvRecords records) {
    int field = column.field();
    String value = records.string(field, LONGEST_VALUE_SHOWN);
    Type type = column.type();
    boolean fitsIfDeclared =
        !column.declared()
            && type.isPrimitiveType()
            && (value.isEmpty()
                || ValueParsers.of(type, Spelling.ANY, null)
                    .parse(
                        records.text(), records.start(field), records.end(field), new Buffer(0)));
    return JsonText.bad(
        "in the column %s, %s %s"
            .formatted(
                ValueText.quote(column.name()),
                ValueText.quote(value),
                fitsIfDeclared
                    ? "would lose its spelling as %s. If it is such a value, name the column in --schema"
                        .formatted(type)
                    : "does not fit %s, which takes %s. Mend the value, or ingest under a new --source-id into a new table whose --schema gives the column a type that holds it"
                        .formatted(type, ValueParsers.takes(type))));
  }
}
