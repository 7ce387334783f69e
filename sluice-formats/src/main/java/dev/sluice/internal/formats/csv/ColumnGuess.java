package dev.sluice.internal.formats.csv;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.load.CsvOptions.DateOrder;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What all of a load's files say about the column of one name. */
final class ColumnGuess {
  final String name;
  final Kind kind;
  final Set<Mark> marks = EnumSet.noneOf(Mark.class);
  final Set<DateOrder> dateOrders = EnumSet.noneOf(DateOrder.class);
  final Map<String, NotedValue> nullWords = new TreeMap<>();
  final Set<String> quotedNullWords = new TreeSet<>();

  private final TypeGuess values;
  private final boolean inKey;
  private int truths;
  private boolean isText;
  private boolean hasNotFinite;

  /** The words for NULL that stand among text with no quotes. */
  private final Map<String, NotedValue> amongBareText = new TreeMap<>();

  private @Nullable NotedValue doubt;
  private @Nullable NotedValue assumedPoint;
  private @Nullable NotedValue backslash;
  private @Nullable NotedValue remark;

  ColumnGuess(String name, Kind kind, boolean inKey, TypeGuess values) {
    this.name = name;
    this.kind = kind;
    this.inKey = inKey;
    this.values = values;
  }

  boolean isKey() {
    return inKey;
  }

  /** Takes one file's values, or null if they are text. */
  void addType(@Nullable TypeGuess ofFile, int truthsOfFile) {
    isText |= ofFile == null;
    truths |= truthsOfFile;
    if (ofFile != null) {
      values.merge(ofFile);
    }
  }

  void add(ColumnEvidence column, Notation.Column notation) {
    column.nullWords.forEach((word, seen) -> nullWords.merge(word, seen, NotedValue::first));
    if (!notation.textHasQuotes()) {
      column.nullWords.forEach((word, seen) -> amongBareText.merge(word, seen, NotedValue::first));
    }
    quotedNullWords.addAll(column.quotedNullWords);
    hasNotFinite |= column.hasNotFinite;
    if (hasNotFinite && !values.isEmpty()) {
      values.seeNotFinite();
    }
    backslash = NotedValue.first(backslash, column.backslash);
    if (column.typed >= column.otherWords.size()) {
      column.otherWords.forEach(
          word ->
              remark(
                  word.saying(
                      "is no number or date, so the column is text. --schema would give it a type,"
                          + " and make this a bad row")));
    }
    remark(column.remark);
  }

  /** Something that stops the load, unless the column turns out to be text. */
  void doubt(@Nullable NotedValue open) {
    doubt = NotedValue.first(doubt, open);
  }

  /** A doubt only if another file has decimal commas. */
  void assumePoint(NotedValue open) {
    assumedPoint = NotedValue.first(assumedPoint, open);
  }

  /** Something to say if the column turns out to be text. */
  void remark(@Nullable NotedValue surprise) {
    remark = NotedValue.first(remark, surprise);
  }

  /** The type of a column that is guessed. */
  Type type() {
    if (isText || truths == 0) {
      return isText ? Types.StringType.get() : values.type(inKey);
    }
    return values.isEmpty()
            && !hasNotFinite
            && Words.areBooleans(truths)
            && (!inKey || truths <= Words.PLAIN_TRUTHS)
        ? Types.BooleanType.get()
        : Types.StringType.get();
  }

  /** Whether it holds numbers, dates or booleans, among which a word can only mean NULL. */
  boolean isTyped() {
    return kind == Kind.GUESSED ? !(type() instanceof Types.StringType) : kind != Kind.TEXT;
  }

  boolean hasOnlyNullWords() {
    return kind == Kind.GUESSED && hasNoValues() && !nullWords.isEmpty();
  }

  private boolean hasNoValues() {
    return !isText && !hasNotFinite && truths == 0 && values.isEmpty();
  }

  /** Whether its type rests on nothing. */
  boolean isUnseen(Nulls nulls) {
    return kind.isGuessed() && hasNoValues() && (isTyped() || keptAsText(nulls).isEmpty());
  }

  /** The words for NULL that it stores as text. */
  List<String> keptAsText(Nulls nulls) {
    return Stream.concat(
            nullWords.keySet().stream()
                .filter(word -> nulls.inText(word, false, true) == Nulls.Meaning.TEXT),
            quotedNullWords.stream()
                .filter(word -> nulls.inText(word, true, true) == Nulls.Meaning.TEXT))
        .filter(word -> !isTyped())
        .toList();
  }

  /** Why the column could be read in two ways. */
  Optional<NotedValue> doubt(Nulls nulls, boolean decimalCommas) {
    if (isTyped()) {
      return Optional.ofNullable(doubt != null || !decimalCommas ? doubt : assumedPoint);
    } else if (backslash != null && nulls.suggestsEscapes()) {
      return Optional.of(backslash.saying(FieldReader.ESCAPE_OR_TEXT));
    }
    return amongBareText.values().stream()
        .filter(word -> nulls.inText(word.value(), false, false) == Nulls.Meaning.EITHER)
        .map(word -> word.saying(FieldReader.nullOrText(word.value())))
        .findFirst();
  }

  /** What a user may not expect of a column that is text. */
  Optional<NotedValue> remark(Nulls nulls) {
    return keptAsText(nulls).stream()
        .filter(word -> nullWords.containsKey(word) && !Words.mayBeText(word))
        .map(
            word ->
                requireNonNull(nullWords.get(word))
                    .saying("is kept as text. If it means NULL, name it in --null"))
        .findFirst()
        .or(() -> Optional.ofNullable(kind == Kind.GUESSED && !isTyped() ? remark : null));
  }
}
