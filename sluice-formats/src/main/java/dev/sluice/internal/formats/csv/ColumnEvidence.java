package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.load.CsvOptions.DateOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the values of one column of one file show. The order in which they are seen changes no type.
 */
final class ColumnEvidence {
  /** A column with more words than this among its values is text, wherever they stand. */
  private static final int MOST_ODD = 3;

  private static final Pattern IP_ADDRESS = Pattern.compile("[12]?\\d?\\d(\\.[12]\\d\\d){3}");

  private final CsvInput input;
  final Kind kind;

  /** The values that mean the same however the file writes numbers. */
  final TypeGuess common;

  /** The other numbers, as each decimal mark has them. */
  final TypeGuess withPoint = new TypeGuess();

  final TypeGuess withComma = new TypeGuess();
  final Set<Mark> marks = EnumSet.of(Mark.POINT, Mark.COMMA);
  final Set<DateOrder> orders;

  /** What the numbers have, as flags of {@link NumberText}. */
  int numberFlags;

  /** The numbers and dates, and the lines of the first and the last. */
  long typed;

  long firstTyped = Long.MAX_VALUE;
  long lastTyped;

  /** The words for true and false, as bits of {@link Words#truth}. */
  int truths;

  /** The first few values that are those, and that are other words. */
  final List<NotedValue> truthWords = new ArrayList<>();

  final List<NotedValue> otherWords = new ArrayList<>();
  boolean isText;
  boolean hasNotFinite;
  boolean hasQuoted;
  boolean hasUnquoted;

  // The first value of each kind.
  @Nullable NotedValue point;
  @Nullable NotedValue comma;
  @Nullable NotedValue ordered;
  @Nullable NotedValue shortYear;
  @Nullable NotedValue backslash;
  @Nullable NotedValue remark;
  final Map<String, NotedValue> nullWords = new TreeMap<>();
  final Set<String> quotedNullWords = new TreeSet<>();

  ColumnEvidence(CsvInput input, Kind kind) {
    this.input = input;
    this.kind = kind;
    this.common = input.newGuess();
    DateOrder named = input.choices().dateOrder();
    this.orders = named != null ? EnumSet.of(named) : EnumSet.of(DateOrder.DMY, DateOrder.MDY);
  }

  /** Takes a value that is not empty. */
  void see(FieldText value, boolean quoted, long line, Buffer scratch) {
    String word = input.hasOpenNulls() ? Words.usualNull(value.text, value.from, value.to) : null;
    if (word != null && quoted) {
      quotedNullWords.add(word);
      return;
    } else if (word != null) {
      nullWords.compute(word, (same, known) -> first(known, line, value));
      return;
    }
    if (kind == Kind.GUESSED && Words.isNotFinite(value)) {
      hasNotFinite = true;
      return;
    }
    hasQuoted |= quoted;
    hasUnquoted |= !quoted;
    boolean mayBeTyped = !isText && !(quoted && input.quotesOnlyText());
    if (mayBeTyped && (seeNumber(value, line, scratch) || seeDate(value, line, scratch))) {
      typed++;
      firstTyped = Math.min(firstTyped, line);
      lastTyped = Math.max(lastTyped, line);
    } else if (kind == Kind.GUESSED || kind == Kind.TEXT) {
      seeText(value, line, mayBeTyped);
    }
    if (value.wasPadded && (remark == null || line < remark.line())) {
      remark =
          sighting(line, value)
              .saying("has spaces around it, which stay. --trim on would drop them");
    }
  }

  private boolean seeNumber(FieldText value, long line, Buffer scratch) {
    if (kind != Kind.GUESSED && kind != Kind.NUMBER) {
      return false;
    }
    int asPoint = NumberText.rewrite(value.text, value.from, value.to, '.', scratch);
    if (asPoint != NumberText.INVALID) {
      (asPoint == 0 ? common : withPoint).see(scratch.array(), 0, scratch.size());
    }
    if (asPoint == 0) {
      return true;
    }
    int asComma = NumberText.rewrite(value.text, value.from, value.to, ',', scratch);
    if (asPoint == NumberText.INVALID) {
      if (asComma == NumberText.INVALID
          || (kind == Kind.GUESSED && IP_ADDRESS.matcher(value).matches())) {
        return false;
      }
      marks.remove(Mark.POINT);
    }
    if (asComma == NumberText.INVALID) {
      marks.remove(Mark.COMMA);
    } else {
      withComma.see(scratch.array(), 0, scratch.size());
    }
    numberFlags |= Math.max(asPoint, 0) | Math.max(asComma, 0);
    point = value.has('.') ? first(point, line, value) : point;
    comma = value.has(',') ? first(comma, line, value) : comma;
    return true;
  }

  private boolean seeDate(FieldText value, long line, Buffer scratch) {
    if (kind == Kind.NUMBER || kind == Kind.TEXT || kind == Kind.OTHER) {
      return false;
    } else if (common.seeIfTime(value.text, value.from, value.to)) {
      return true;
    } else if (kind == Kind.GUESSED && DateText.mayBeVersion(value)) {
      return false;
    }
    DateOrder named = input.choices().dateOrder();
    String one = DateText.rewrite(value, requireNonNullElse(named, DateOrder.DMY), named != null);
    String other = named != null ? one : DateText.rewrite(value, DateOrder.MDY, false);
    if (one == null && other == null) {
      one = named != null ? null : DateText.rewriteSomehow(value);
      shortYear = one == null ? shortYear : first(shortYear, line, value);
    } else if (!Objects.equals(one, other)) {
      ordered = first(ordered, line, value);
      if (one == null || other == null) {
        orders.remove(one == null ? DateOrder.DMY : DateOrder.MDY);
      }
    }
    String date = one != null ? one : other;
    if (date == null) {
      return false;
    }
    scratch.set(date.getBytes(UTF_8), 0, date.length());
    return common.seeIfTime(scratch.array(), 0, scratch.size());
  }

  private void seeText(FieldText value, long line, boolean mayBeTruth) {
    int truth = mayBeTruth ? Words.truth(value.text, value.from, value.to) : 0;
    truths |= truth;
    List<NotedValue> words = truth != 0 ? truthWords : otherWords;
    if (words.size() <= MOST_ODD) {
      words.add(sighting(line, value));
    }
    // What starts with a digit is a code, and is no title, unit or label.
    isText |= otherWords.size() > MOST_ODD || Character.isDigit(value.text[value.from]);
    backslash = backslash == null && value.has('\\') ? sighting(line, value) : backslash;
    if (value.to - value.from == 1 && value.text[value.from] == 0 && remark == null) {
      remark =
          sighting(line, value).saying("is a NUL byte, which stays. bcp writes an empty string so");
    }
  }

  /** The few words among the column's other values, or none if they are not few. */
  List<NotedValue> oddOnes() {
    List<NotedValue> odd = new ArrayList<>(otherWords);
    odd.addAll(typed > 0 ? truthWords : List.of());
    long usual = typed > 0 ? typed : truthWords.size();
    odd.sort(Comparator.comparingLong(NotedValue::line));
    return isText || odd.size() > MOST_ODD || usual <= odd.size() ? List.of() : odd;
  }

  private NotedValue sighting(long line, FieldText value) {
    return new NotedValue(input, line, value.toString(), "");
  }

  private NotedValue first(@Nullable NotedValue known, long line, FieldText value) {
    return known != null && known.line() < line ? known : sighting(line, value);
  }

  void merge(ColumnEvidence other) {
    common.merge(other.common);
    withPoint.merge(other.withPoint);
    withComma.merge(other.withComma);
    marks.retainAll(other.marks);
    orders.retainAll(other.orders);
    numberFlags |= other.numberFlags;
    typed += other.typed;
    firstTyped = Math.min(firstTyped, other.firstTyped);
    lastTyped = Math.max(lastTyped, other.lastTyped);
    truths |= other.truths;
    truthWords.addAll(other.truthWords);
    otherWords.addAll(other.otherWords);
    isText |= other.isText;
    hasNotFinite |= other.hasNotFinite;
    hasQuoted |= other.hasQuoted;
    hasUnquoted |= other.hasUnquoted;
    point = NotedValue.first(point, other.point);
    comma = NotedValue.first(comma, other.comma);
    ordered = NotedValue.first(ordered, other.ordered);
    shortYear = NotedValue.first(shortYear, other.shortYear);
    backslash = NotedValue.first(backslash, other.backslash);
    remark = NotedValue.first(remark, other.remark);
    other.nullWords.forEach((word, seen) -> nullWords.merge(word, seen, NotedValue::first));
    quotedNullWords.addAll(other.quotedNullWords);
  }
}
