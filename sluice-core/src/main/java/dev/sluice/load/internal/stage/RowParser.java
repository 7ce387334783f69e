package dev.sluice.load.internal.stage;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.columns.ColumnNames;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.row.PartitionEncoder;
import dev.sluice.internal.row.Row;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.Utf8;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import dev.sluice.internal.text.ValueText;
import dev.sluice.load.internal.input.CsvInput;
import dev.sluice.load.internal.plan.TablePlan;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns one file's records into rows of the table. For one thread. */
final class RowParser {
  private static final int LONGEST_VALUE_SHOWN = 1024;

  private final CsvInput input;
  private final TablePlan plan;
  private final CsvRecords records;
  private final int[] fields;
  private final ValueParser[] parsers;
  private final boolean[] strings;

  /** Where an empty string would be lost as NULL, with nobody having said that it may. */
  private final boolean[] refusesEmptyString;

  private final boolean[] required;

  /** For each column, the cell that it gets if the file lacks it. */
  private final Buffer defaults = new Buffer(0);

  private final int[] defaultCells;
  private boolean blockIsUtf8;

  /**
   * What is wrong with a record.
   *
   * @param guessedType whether the fault may lie with a type that Sluice guessed
   */
  record Fault(
      @Nullable String column, @Nullable String value, String reason, boolean guessedType) {}

  /** The columns in {@code unseen} take no value yet: the first one decides their type. */
  RowParser(CsvInput input, TablePlan plan, Set<Integer> unseen, @Nullable ZoneId zone) {
    List<NestedField> columns = plan.schema().columns();
    this.input = input;
    this.plan = plan;
    this.records = input.newRecords();
    this.fields = input.fieldsOf(ColumnNames.of(plan.schema()));
    this.parsers = new ValueParser[columns.size()];
    this.refusesEmptyString = new boolean[columns.size()];
    this.strings = new boolean[columns.size()];
    this.required = new boolean[columns.size()];
    this.defaultCells = new int[columns.size()];
    for (int i = 0; i < columns.size(); i++) {
      NestedField column = columns.get(i);
      boolean guessed = isGuessed(column);
      parsers[i] =
          unseen.contains(i)
              ? (text, from, to, row) -> false
              : ValueParsers.of(column.type(), spelling(column), zone);
      strings[i] = column.type() instanceof Types.StringType;
      refusesEmptyString[i] = guessed && !strings[i] && !isTimePartitioned(column);
      required[i] = plan.requires(column);
      defaultCells[i] = defaults.size();
      Values.add(defaults, column.type(), column.writeDefault());
      if (fields[i] < 0
          && required[i]
          && column.writeDefault() == null
          && !input.header().names().isEmpty()) {
        throw new SluiceException(
            ErrorCode.TABLE_MISMATCH,
            "%s, line %d: the header lacks the column %s, which every row must have. Add it to the file."
                .formatted(input.name(), input.header().line(), ValueText.quote(column.name())));
      }
    }
  }

  private boolean isGuessed(NestedField column) {
    return plan.inferredColumns().contains(column.fieldId());
  }

  private Spelling spelling(NestedField column) {
    if (!isGuessed(column)) {
      return Spelling.ANY;
    }
    boolean inKey = plan.keys().all().stream().anyMatch(key -> key.contains(column.fieldId()));
    return inKey ? Spelling.KEY : Spelling.PLAIN;
  }

  private boolean isTimePartitioned(NestedField column) {
    return plan.spec().getFieldsBySourceId(column.fieldId()).stream()
        .anyMatch(field -> PartitionEncoder.isOfTime(field.transform().toString()));
  }

  CsvInput input() {
    return input;
  }

  CsvRecords records() {
    return records;
  }

  /**
   * The most by which a row can be longer than its text: a tag and a wide decimal for each cell.
   */
  int growth() {
    return defaults.size() + 17 * fields.length;
  }

  void reset(CsvBlock block) {
    records.reset(block);
    blockIsUtf8 = Utf8.isValid(block.text().array(), 0, block.text().size());
  }

  /** Adds the current record's cells to the row, or some of them and says what is wrong. */
  @Nullable Fault parse(Row row) {
    if (records.fieldCount() != input.header().names().size()
        || records.malformedField() >= 0
        || !blockIsUtf8) {
      Fault fault = checkRecord();
      if (fault != null) {
        return fault;
      }
    }
    Buffer out = row.buffer();
    byte[] text = records.text();
    for (int column = 0; column < fields.length; column++) {
      row.begin(column);
      int field = fields[column];
      if (field >= 0 && records.start(field) < records.end(field) && !records.isEscaped(field)) {
        if (!parsers[column].parse(text, records.start(field), records.end(field), out)) {
          return misfit(column);
        }
      } else if (!addUnusual(column, out)) {
        return misfit(column);
      }
    }
    return null;
  }

  /** A missing column, doubled quotes, or nothing: NULL, unless it is a string in quotes. */
  private boolean addUnusual(int column, Buffer out) {
    int field = fields[column];
    if (field < 0) {
      Cells.addCell(out, defaults.array(), defaultCells[column]);
    } else if (refusesEmptyString[column] && records.isDeliberatelyEmpty(field)) {
      return false;
    } else if (strings[column] && records.isQuoted(field)) {
      records.addUnescaped(field, out);
    } else if (records.isEscaped(field) || required[column]) {
      return false;
    } else {
      Cells.addNull(out);
    }
    return true;
  }

  private @Nullable Fault checkRecord() {
    int expected = input.header().names().size();
    records.checkNotJoined(input.name(), expected, " Nothing was loaded.");
    if (records.malformedField() >= 0 && records.malformedField() < expected) {
      return inField(
          records.malformedField(),
          "has text after its closing quote. A quote inside a quoted field must be doubled");
    }
    if (records.fieldCount() != expected) {
      return new Fault(null, null, records.wrongFieldCount(expected), false);
    }
    for (int field = 0; field < expected; field++) {
      if (!Utf8.isValid(records.text(), records.start(field), records.end(field))) {
        return inField(
            field, "is not valid UTF-8. Save the file as UTF-8, or pipe it through iconv");
      }
    }
    return null;
  }

  private Fault inField(int field, String reason) {
    return new Fault(
        input.header().names().get(field),
        records.string(field, LONGEST_VALUE_SHOWN),
        reason,
        false);
  }

  /** The fault of the current record, whose partition value does not fit its type. */
  Fault unpartitionable(PartitionEncoder.Overflow overflow) {
    NestedField column = plan.schema().columns().get(overflow.column());
    int field = fields[overflow.column()];
    return new Fault(
        column.name(),
        field < 0 ? null : records.string(field, LONGEST_VALUE_SHOWN),
        "has no partition: %s, which does not fit %s. Give the column more digits"
            .formatted(overflow.getMessage(), column.type()),
        false);
  }

  private Fault misfit(int position) {
    NestedField column = plan.schema().columns().get(position);
    int field = fields[position];
    String value = records.string(field, LONGEST_VALUE_SHOWN);
    if (value.isEmpty() && refusesEmptyString[position] && records.isDeliberatelyEmpty(field)) {
      String reason =
          "is an empty string, which the inferred type %s cannot hold. If it means NULL, name the"
              + " column in --schema";
      return new Fault(column.name(), value, reason.formatted(column.type()), true);
    } else if (value.isEmpty()) {
      String why =
          plan.keys().primary().contains(column.fieldId()) ? "is part of the key" : "is required";
      return new Fault(
          column.name(), value, "is NULL, but the column " + why + ". Give it a value", false);
    }
    boolean fitsIfDeclared =
        isGuessed(column)
            && ValueParsers.of(column.type(), Spelling.ANY, null)
                .parse(records.text(), records.start(field), records.end(field), new Buffer(0));
    String reason =
        fitsIfDeclared
            ? "would lose its spelling as %s, a type that was inferred. If it is such a value, name the column in --schema"
                .formatted(column.type())
            : "does not fit %s, which takes %s. Mend the value"
                .formatted(column.type(), ValueParsers.takes(column.type()));
    return new Fault(column.name(), value, reason, isGuessed(column));
  }
}
