package dev.sluice.internal.formats.csv;

import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns the fields of one file into the cells of one column. For one thread. */
final class FieldReader {
  private final CsvInput input;
  private final TableColumns columns;
  private final int column;
  private final int field;
  private final Type type;
  private final ValueParser parser;
  private final Respelling respelling;
  private final NullWords nulls;
  private final boolean string;
  private final boolean guessed;
  private final boolean keepsSpelling;
  private final boolean required;

  /** Whether the field's bytes are the value, as those of a binary column are in MySQL's files. */
  private final boolean verbatim;

  /** Where an empty string would be lost as NULL, with nobody having said that it may. */
  private final boolean refusesEmptyString;

  /** Whether text that the parser takes as it stands always means what the parser makes of it. */
  private final boolean direct;

  private final FieldText value = new FieldText();

  FieldReader(CsvInput input, int field, TableColumns columns, int column) {
    this.input = input;
    this.columns = columns;
    this.column = column;
    this.field = field;
    this.type = columns.field(column).type();
    this.required = columns.isRequired(column);
    this.keepsSpelling =
        columns.spelling(column) == Spelling.KEY
            && ColumnEvidence.readingsOf(type) == ColumnEvidence.NUMBER;
    this.guessed = columns.isGuessed(column);
    this.string = type instanceof Types.StringType;
    this.verbatim = string || (input.choices().isMySql() && type instanceof Types.BinaryType);
    this.parser =
        columns.isUnseen(column) || !type.isPrimitiveType()
            ? (text, from, to, row) -> false
            : ValueParsers.of(
                verbatim ? Types.StringType.get() : type,
                columns.spelling(column),
                input.context().settings().reading().timeZone());
    Notation.Column notation = input.notation().columns().get(field);
    input.notation().checkUnambiguous(input, field, type);
    this.respelling = new Respelling(notation, input.choices());
    this.nulls = input.notation().nulls();
    this.refusesEmptyString =
        columns.isGuessed(column)
            && !string
            && !columns.isPartitionedByTime(column)
            && !input.choices().hasBackslashes();
    this.direct =
        nulls.words().isEmpty()
            && (ColumnEvidence.readingsOf(type) != ColumnEvidence.NUMBER
                || notation.mark() == Notation.Mark.PLAIN
                || notation.mark() == Notation.Mark.POINT);
  }

  /** Whether its bytes need not be text. */
  boolean isBinary() {
    return verbatim && !string;
  }

  /** Adds the cell, or says what is wrong. */
  @Nullable Fault add(CsvRecords records, Buffer out) {
    int from = records.start(field);
    int to = records.end(field);
    return direct
            && from < to
            && !records.isEscaped(field)
            && parser.parse(records.text(), from, to, out)
        ? null
        : addUnusual(records, out);
  }

  private @Nullable Fault addUnusual(CsvRecords records, Buffer out) {
    value.read(records, field);
    String word = value.isEmpty() ? null : nulls.find(value.text, value.from, value.to);
    if (records.isEscapedNull(field)
        || (word != null && (!verbatim || !records.isQuoted(field) || nulls.alsoInQuotes()))) {
      if (word != null
          && string
          && input.choices().nulls() == null
          && NullWords.mayBeText(word)
          && !columns.isUnseen(column)) {
        return doubtedWord(records, out);
      }
      return addNull(records, out);
    } else if (verbatim) {
      if (records.start(field) == records.end(field)
          && !records.isQuoted(field)
          && !input.choices().hasBackslashes()) {
        return addNull(records, out);
      } else if (columns.isUnseen(column) && !value.isEmpty()) {
        return misfit(records);
      }
      records.addUnescaped(field, out);
      return null;
    } else if (value.isEmpty()) {
      return refusesEmptyString && records.isDeliberatelyEmpty(field)
          ? columns.doubted(
              column,
              "",
              "is an empty string, which the inferred type %s cannot hold. If it means NULL, name the column in --schema"
                  .formatted(type))
          : addNull(records, out);
    }

    boolean readable =
        keepsSpelling
            ? !respelling.mayBeMisread(value.text, value.from, value.to)
            : respelling.forType(type, guessed, value);
    return readable && parser.parse(value.text, value.from, value.to, out) ? null : misfit(records);
  }

  /**
   * A word that may be text. Within quotes it is; without, the sample had none, or the file would
   * have been refused.
   */
  private @Nullable Fault doubtedWord(CsvRecords records, Buffer out) {
    if (records.isQuoted(field)) {
      records.addUnescaped(field, out);
      return null;
    }
    return new Fault(
        columns.field(column).name(),
        value.toString(),
        "could be NULL or text. Say which with --null",
        Fault.Doubt.SPELLING);
  }

  private @Nullable Fault addNull(CsvRecords records, Buffer out) {
    if (required) {
      return columns.missing(column, records.string(field, Fault.LONGEST_VALUE_SHOWN));
    }
    Cells.addNull(out);
    return null;
  }

  private Fault misfit(CsvRecords records) {
    String shown = records.string(field, Fault.LONGEST_VALUE_SHOWN);
    value.read(records, field);
    String flag = respelling.flagFor(type, value);
    if (flag != null) {
      Fault plain = columns.misfit(column, shown);
      return new Fault(
          plain.column(),
          shown,
          plain.reason() + ", say how the file writes it with " + flag,
          Fault.Doubt.SPELLING);
    }
    boolean fitsIfDeclared =
        columns.isGuessed(column)
            && type.isPrimitiveType()
            && ValueParsers.of(type, Spelling.ANY, null)
                .parse(value.text, value.from, value.to, new Buffer(0));
    return fitsIfDeclared
        ? columns.doubted(
            column,
            shown,
            "would lose its spelling as %s, a type that was inferred. If it is such a value, name the column in --schema"
                .formatted(type))
        : columns.misfit(column, shown);
  }
}
