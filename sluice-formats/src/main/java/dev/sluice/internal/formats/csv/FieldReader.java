package dev.sluice.internal.formats.csv;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.TableColumns;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns the fields of one file into the cells of one column. For one thread. */
final class FieldReader {
  static final String ESCAPE_OR_TEXT =
      "has a backslash, which may be an escape, since the file writes NULL with one. If it is, say"
          + " --dialect postgres or mysql. If it is text, name the word for NULL in --null";

  private static final String EDGE_CURE =
      ", or pass over a line that is no row with --skip-lines or --skip-footer";

  private final CsvInput input;
  private final TableColumns columns;
  private final int column;
  private final int field;
  private final Type type;
  private final ValueParser parser;
  private final ValueNormalizer respelling;
  private final Nulls nulls;
  private final boolean textHasQuotes;
  private final boolean string;
  private final boolean guessed;
  private final boolean keepsSpelling;
  private final boolean required;

  /** Whether the field's bytes are the value, as those of a binary column are in MySQL's files. */
  private final boolean verbatim;

  /** Where an empty string would be lost as NULL, with nobody having said that it may. */
  private final boolean refusesEmptyString;

  // What a field must be looked at for, before the parser may take it as it stands.
  private final boolean hasNulls;
  private final boolean doubtsPoints;
  private final boolean doubtsBackslashes;

  /** Whether an empty field without quotes is NULL. */
  private final boolean emptyIsNull;

  /** Whether the column takes all text as it is, so that none needs a look. */
  private final boolean takesAnyText;

  private final FieldText value = new FieldText();

  FieldReader(CsvInput input, int field, TableColumns columns, int column) {
    this.input = input;
    this.columns = columns;
    this.column = column;
    this.field = field;
    this.type = columns.field(column).type();
    this.required = columns.isRequired(column);
    this.keepsSpelling = columns.spelling(column) == Spelling.KEY && Kind.of(type) == Kind.NUMBER;
    this.guessed = columns.isGuessed(column);
    this.string = type instanceof Types.StringType;
    this.verbatim = string || (input.choices().isMySql() && type instanceof Types.BinaryType);
    this.parser =
        columns.isUnseen(column) || !type.isPrimitiveType()
            ? (text, from, to, row) -> false
            : ValueParsers.of(
                verbatim ? Types.StringType.get() : type,
                columns.spelling(column),
                input.context().zone());
    Notation.Column notation = input.notation().columns().get(field);
    this.textHasQuotes = notation.textHasQuotes();
    this.respelling = new ValueNormalizer(notation, input.choices());
    this.nulls = input.nulls();
    this.refusesEmptyString =
        columns.isGuessed(column)
            && !string
            && !columns.isPartitionedByTime(column)
            && !input.choices().hasBackslashes();
    this.hasNulls = !nulls.words().isEmpty();
    this.doubtsPoints = Kind.of(type) == Kind.NUMBER && respelling.doubtsPoints();
    this.doubtsBackslashes = string && nulls.suggestsEscapes();
    this.emptyIsNull = !verbatim || !input.choices().hasBackslashes();
    this.takesAnyText = verbatim && !hasNulls && !doubtsBackslashes && !columns.isUnseen(column);
  }

  static String nullOrText(String word) {
    return "means NULL among the numbers or dates, but here it could be text. Say --null %s if it is NULL everywhere. If it is text, put it in quotes, or say --null '' to take it as text everywhere"
        .formatted(word);
  }

  /** Whether its bytes need not be text. */
  boolean isBinary() {
    return verbatim && !string;
  }

  /** Adds the cell, or says what is wrong. */
  @Nullable Fault add(CsvRecords records, Buffer out) {
    int from = records.start(field);
    int to = records.end(field);
    if (from == to) {
      return records.isQuoted(field) || !emptyIsNull
          ? addUnusual(records, out)
          : addNull(records, out);
    } else if (!records.isEscaped(field)) {
      return !((hasNulls || doubtsPoints) && needsALook(records.text(), from, to))
              && parser.parse(records.text(), from, to, out)
          ? null
          : addUnusual(records, out);
    } else if (takesAnyText && !records.isEscapedNull(field)) {
      records.addUnescaped(field, out);
      return null;
    }
    return addUnusual(records, out);
  }

  private boolean needsALook(byte[] text, int from, int to) {
    return (hasNulls
            && (text[from] <= ' ' || text[to - 1] == ' ' || nulls.find(text, from, to) != null))
        || (doubtsPoints && FieldText.has(text, from, to, '.'))
        || (doubtsBackslashes && FieldText.has(text, from, to, '\\'));
  }

  private @Nullable Fault addUnusual(CsvRecords records, Buffer out) {
    value.read(records, field);
    String word = value.isEmpty() ? null : nulls.find(value.text, value.from, value.to);
    if (records.isEscapedNull(field) || (word != null && !verbatim)) {
      return addNull(records, out);
    } else if (verbatim) {
      return addText(records, word, out);
    } else if (value.isEmpty()) {
      return refusesEmptyString && records.isDeliberatelyEmpty(field)
          ? columns.doubted(
              column,
              "",
              "is an empty string, which the inferred type %s cannot hold. If it means NULL, name the column in --schema"
                  .formatted(type))
          : addNull(records, out);
    } else if (type instanceof Types.DoubleType && Words.isNotFinite(value)) {
      return ValueParsers.of(type, Spelling.ANY, null).parse(value.text, value.from, value.to, out)
          ? null
          : misfit(records);
    }
    boolean readable =
        keepsSpelling
            ? !(doubtsPoints && value.has('.'))
            : respelling.forType(type, guessed, value);
    return readable && parser.parse(value.text, value.from, value.to, out) ? null : misfit(records);
  }

  /** What is in doubt here was not in the sample, or the file would have been refused. */
  private @Nullable Fault addText(CsvRecords records, @Nullable String word, Buffer out) {
    boolean quoted = records.isQuoted(field);
    Nulls.Meaning meaning =
        word == null ? Nulls.Meaning.TEXT : nulls.inText(word, quoted, textHasQuotes);
    if (meaning == Nulls.Meaning.NULL
        || (records.start(field) == records.end(field)
            && !quoted
            && !input.choices().hasBackslashes())) {
      return addNull(records, out);
    } else if (meaning == Nulls.Meaning.EITHER) {
      return inDoubt(nullOrText(value.toString()));
    } else if (doubtsBackslashes && word == null && value.has('\\')) {
      return inDoubt(ESCAPE_OR_TEXT);
    } else if (columns.isUnseen(column) && !value.isEmpty()) {
      return misfit(records);
    }
    records.addUnescaped(field, out);
    return null;
  }

  private Fault inDoubt(String reason) {
    return new Fault(columns.field(column).name(), value.toString(), reason, Fault.Doubt.SPELLING);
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
          plain.reason() + ", or say how the file writes it with " + flag,
          Fault.Doubt.SPELLING);
    }
    value.read(records, field);
    boolean fitsIfDeclared =
        columns.isGuessed(column)
            && type.isPrimitiveType()
            && ValueParsers.of(type, Spelling.ANY, null)
                .parse(value.text, value.from, value.to, new Buffer(0));
    String reason =
        fitsIfDeclared
            ? "would lose its spelling as %s, a type that was inferred. If it is such a value, name the column in --schema"
                .formatted(type)
            : columns.misfit(column, shown).reason()
                + (FirstRecords.isValue(shown) ? "" : EDGE_CURE);
    return columns.doubted(column, shown, reason).needing(guessed ? typeAlone(shown) : null);
  }

  /** The type of the value by itself, if no other value could show that it is something else. */
  private @Nullable Type typeAlone(String shown) {
    if (!FirstRecords.isValue(shown)) {
      boolean isWord =
          Words.truth(value.text, value.from, value.to) != 0 || Words.isNotFinite(value);
      return isWord ? null : Types.StringType.get();
    } else if (NumberText.isNumber(shown.strip())
        ? !respelling.number(value)
        : DateText.mayBeVersion(value)) {
      return null;
    }
    respelling.date(value);
    TypeGuess guess = input.newGuess();
    guess.see(value.text, value.from, value.to);
    Type alone = guess.type();
    // 10.10 after 10.1 may show that these are versions.
    boolean mayBeVersion = type instanceof Types.DecimalType && shown.matches("\\d+[.,][1-9]\\d?0");
    return alone instanceof Types.StringType || mayBeVersion ? null : alone;
  }
}
