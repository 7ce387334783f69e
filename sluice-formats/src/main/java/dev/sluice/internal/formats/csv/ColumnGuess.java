package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueText;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What the values of one column, in all files, say about its type. */
final class ColumnGuess {
  private static final Buffer TEXT = Buffer.of(new byte[] {'?'});
  private static final Buffer DATE = Buffer.of("2000-01-01".getBytes(UTF_8));

  private final TypeGuess guess;
  private final BooleanWords booleans = new BooleanWords();
  private final boolean inKey;
  private final boolean timesOnly;
  private final Buffer scratch = new Buffer(0);
  private long values;
  private long numeric;

  /** The first value that is neither a number nor a date, and where it is. */
  private @Nullable Found odd;

  private @Nullable Found nullWord;
  private @Nullable Found padded;

  private record Found(long rowId, String place, String value) {
    static @Nullable Found first(@Nullable Found one, @Nullable Found other) {
      return one == null || (other != null && other.rowId < one.rowId) ? other : one;
    }
  }

  ColumnGuess(String name, ColumnUses uses, boolean zoned) {
    this.guess = zoned ? TypeGuess.zoned() : new TypeGuess();
    this.inKey = uses.isInKey(name);
    this.timesOnly = uses.isPartitionedByTime(name);
  }

  void see(CsvInput input, CsvRecords records, int field, FieldText value, Respelling respelling) {
    value.read(records, field);
    Notation.Column notation = input.notation().columns().get(field);
    if (value.isEmpty()) {
      if (records.isDeliberatelyEmpty(field)
          && !timesOnly
          && !records.isEscapedNull(field)
          && !input.choices().hasBackslashes()) {
        guess.seeEmptyString();
        booleans.see(value.text, 0, 0);
      }
      return;
    } else if (input.notation().nulls().find(value.text, value.from, value.to) != null) {
      return;
    }
    booleans.see(value.text, value.from, value.to);
    padded = value.wasPadded ? earlier(padded, input, records, field) : padded;
    String word =
        records.isQuoted(field) ? null : NullWords.usual(value.text, value.from, value.to);
    nullWord =
        word != null && !NullWords.mayBeText(word)
            ? earlier(nullWord, input, records, field)
            : nullWord;
    // In a key, 1,000 and 1000 must not become one.
    boolean isNumber = notation.mayHaveNumbers() && !inKey && respelling.number(value);
    if (!isNumber
        && notation.mayHaveDates()
        && !ColumnEvidence.isIso(value, scratch)
        && !respelling.date(value)
        && notation.ofValues() != null) {
      value.become(DATE);
    } else if (!isNumber
        && !notation.mayHaveDates()
        && respelling.mayBeMisread(value.text, value.from, value.to)) {
      value.become(TEXT);
    }
    values++;
    if (isNumber || looksNumeric(value)) {
      numeric++;
    } else {
      odd = earlier(odd, input, records, field);
    }
    if (timesOnly) {
      guess.seeIfTime(value.text, value.from, value.to);
    } else {
      guess.see(value.text, value.from, value.to);
    }
  }

  private static boolean looksNumeric(FieldText value) {
    for (int at = value.from; at < value.to; at++) {
      byte next = value.text[at];
      if ((next < '+' || next > ':')
          && next != ' '
          && next != 'T'
          && next != 'Z'
          && (next | 0x20) != 'e') {
        return false;
      }
    }
    return value.text[value.to - 1] >= '0' && value.text[value.from] <= '9';
  }

  private static Found earlier(
      @Nullable Found known, CsvInput input, CsvRecords records, int field) {
    long rowId = RowIds.ofInput(input.number(), records.line());
    return known != null && known.rowId < rowId
        ? known
        : new Found(
            rowId, input.place(records.line()), records.string(field, Fault.LONGEST_VALUE_SHOWN));
  }

  void merge(ColumnGuess other) {
    guess.merge(other.guess);
    booleans.merge(other.booleans);
    values += other.values;
    numeric += other.numeric;
    odd = Found.first(odd, other.odd);
    nullWord = Found.first(nullWord, other.nullWord);
    padded = Found.first(padded, other.padded);
  }

  boolean isEmpty() {
    return guess.isEmpty();
  }

  Type type() {
    return booleans.areBooleans() && !inKey && !timesOnly
        ? Types.BooleanType.get()
        : guess.type(inKey);
  }

  /** What a user may not expect of a column that is text. */
  Optional<String> remark(String name) {
    if (!(type() instanceof Types.StringType)) {
      return Optional.empty();
    } else if (odd != null && numeric > 0 && 2 * numeric >= values) {
      return remark(
          odd,
          name,
          "is no number or date, so the column is text. --schema would give it a type, and make"
              + " this a bad row");
    } else if (nullWord != null) {
      return remark(nullWord, name, "is kept as text. If it means NULL, name it in --null");
    }
    return padded == null
        ? Optional.empty()
        : remark(padded, name, "keeps the spaces around it. --trim on would drop them");
  }

  private static Optional<String> remark(Found found, String name, String what) {
    return Optional.of(
        "%s, column %s: %s %s."
            .formatted(found.place, ValueText.quote(name), ValueText.quote(found.value), what));
  }
}
