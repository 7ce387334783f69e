package dev.sluice.internal.formats.csv;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.load.CsvOptions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Settles a file's {@link Notation}. A column's own values decide first. What they leave open, the
 * other columns of the same file may decide. Other files can only cast doubt on a point, and show
 * that words for NULL stand among numbers or dates.
 */
final class NotationFinder {
  private static final String OR_TEXT = ", or keep the column as text with --schema";

  private final List<ColumnEvidence> columns;
  private final CsvChoices choices;

  /** Semicolons part fields where commas are decimal. */
  private final boolean semicolons;

  private final boolean commas;
  private final Elsewhere elsewhere;
  private final boolean showsPoint;
  private final boolean showsComma;
  private final boolean showsDayFirst;
  private final boolean showsMonthFirst;
  private final Map<String, String> detected = new TreeMap<>();

  /** What the load's other files hold in a column of the same name. */
  record Elsewhere(Predicate<ColumnEvidence> decimalCommas, Predicate<ColumnEvidence> typed) {}

  NotationFinder(
      List<ColumnEvidence> columns, CsvChoices choices, CsvSyntax syntax, Elsewhere elsewhere) {
    this.elsewhere = elsewhere;
    this.commas = syntax.delimiter() == ',';
    this.columns = columns;
    this.choices = choices;
    this.semicolons = syntax.delimiter() == ';';
    this.showsPoint = shows(ColumnEvidence.POINT, ColumnEvidence.NUMBER);
    this.showsComma = shows(ColumnEvidence.COMMA, ColumnEvidence.NUMBER);
    this.showsDayFirst = shows(ColumnEvidence.DMY, ColumnEvidence.DATE);
    this.showsMonthFirst = shows(ColumnEvidence.MDY, ColumnEvidence.DATE);
  }

  private boolean shows(int reading, int among) {
    return columns.stream().anyMatch(column -> column.readings(among) == reading);
  }

  Notation find() {
    NullWords nulls = nulls();
    return new Notation(columns.stream().map(column -> column(column, nulls)).toList(), nulls);
  }

  /** The flags that say what {@link #find} guessed. */
  Map<String, String> detected() {
    return detected;
  }

  private NullWords nulls() {
    if (choices.nulls() != null || choices.hasBackslashes()) {
      return NullWords.given(Objects.requireNonNullElse(choices.nulls(), List.of()));
    }
    List<ColumnEvidence> typed =
        columns.stream()
            .filter(
                column ->
                    column.isTyped()
                        || (column.hasOnlyNullWords() && elsewhere.typed().test(column)))
            .toList();
    List<String> words =
        typed.stream()
            .flatMap(
                column ->
                    Stream.concat(
                        column.nullWords.keySet().stream(), column.quotedNullWords.stream()))
            .distinct()
            .sorted()
            .toList();
    if (!words.isEmpty()) {
      detected.put("--null", String.join(",", words));
    }
    return new NullWords(
        words, typed.stream().anyMatch(column -> !column.quotedNullWords.isEmpty()));
  }

  private Notation.Column column(ColumnEvidence column, NullWords nulls) {
    Notation.Mark mark = mark(column);
    CsvOptions.DateOrder order = order(column);
    boolean dates = column.readings(ColumnEvidence.DATE) != 0;
    Notation.Ambiguity open = null;
    if (mark == Notation.Mark.UNKNOWN && column.marked != null) {
      open =
          new Notation.Ambiguity(
              column.marked,
              "could have a decimal mark or one between thousands, and nothing in the file tells"
                  + " which. Say --decimal-mark point or comma"
                  + OR_TEXT);
      mark = Notation.Mark.POINT;
    } else if (dates && choices.dateOrder() == null && column.shortYear != null) {
      open =
          new Notation.Ambiguity(
              column.shortYear,
              "has a year of two digits. Say --date-order dmy, mdy or ymd, which takes years from"
                  + " 1969 to 2068"
                  + OR_TEXT);
    } else if (dates && order == null && column.ordered != null) {
      open =
          new Notation.Ambiguity(
              column.ordered,
              "could have the day or the month first, and nothing in the file tells which. Say"
                  + " --date-order dmy or mdy"
                  + OR_TEXT);
    }
    if (column.marked != null
        && (mark == Notation.Mark.COMMA || (mark == Notation.Mark.POINT && column.hasCommas))) {
      detected.putIfAbsent("--decimal-mark", mark.name().toLowerCase(Locale.ROOT));
    }
    if (dates && order != null && (column.ordered != null || column.shortYear != null)) {
      detected.putIfAbsent("--date-order", order.name().toLowerCase(Locale.ROOT));
    }
    return new Notation.Column(
        mark,
        order,
        column.readings(ColumnEvidence.NUMBER) != 0,
        dates,
        open,
        wordInText(column, nulls));
  }

  private Notation.@Nullable Ambiguity wordInText(ColumnEvidence column, NullWords nulls) {
    return nulls.words().stream()
        .filter(
            word ->
                choices.nulls() == null
                    && NullWords.mayBeText(word)
                    && column.nullWords.containsKey(word))
        .map(
            word ->
                new Notation.Ambiguity(
                    new Sighting(requireNonNull(column.nullWords.get(word)), word),
                    "means NULL among the file's numbers or dates, but here it could be text. Say --null %s if it is NULL everywhere. If it is text, put it in quotes, or say --null '' to take it as text everywhere"
                        .formatted(word)))
        .findFirst()
        .orElse(null);
  }

  private Notation.Mark mark(ColumnEvidence column) {
    int readings = column.readings(ColumnEvidence.NUMBER);
    if (readings == 0 && !column.typeIsKnown()) {
      return choices.decimalMark() == null || choices.decimalMark() == '.'
          ? Notation.Mark.PLAIN
          : Notation.Mark.COMMA;
    } else if (choices.decimalMark() != null) {
      return choices.decimalMark() == '.' ? Notation.Mark.POINT : Notation.Mark.COMMA;
    } else if (readings == ColumnEvidence.COMMA
        && commas
        && column.hasLonePoints
        && !column.hasBothMarks) {
      // One stray 1,5 would make thousands of every 1.200.
      return Notation.Mark.UNKNOWN;
    } else if (readings == ColumnEvidence.COMMA) {
      // Beside 1.5, and with no semicolons, 1,5 is more likely a list.
      return showsPoint && !semicolons && !column.typeIsKnown()
          ? Notation.Mark.PLAIN
          : Notation.Mark.COMMA;
    } else if (readings != ColumnEvidence.NUMBER) {
      return readings == 0 ? Notation.Mark.PLAIN : Notation.Mark.POINT;
    } else if (semicolons) {
      return showsComma && !showsPoint ? Notation.Mark.COMMA : Notation.Mark.UNKNOWN;
    } else if (showsComma && (!showsPoint || column.hasCommas)) {
      return Notation.Mark.UNKNOWN;
    } else if (showsPoint) {
      return Notation.Mark.POINT;
    }
    return column.hasCommas
            || (column.marked != null && (!commas || elsewhere.decimalCommas().test(column)))
        ? Notation.Mark.UNKNOWN
        : Notation.Mark.PLAIN;
  }

  private CsvOptions.@Nullable DateOrder order(ColumnEvidence column) {
    int readings = column.readings(ColumnEvidence.DATE);
    if (choices.dateOrder() != null) {
      return choices.dateOrder();
    } else if (readings == ColumnEvidence.DMY
        || (readings == ColumnEvidence.DATE && showsDayFirst && !showsMonthFirst)) {
      return CsvOptions.DateOrder.DMY;
    }
    return readings == ColumnEvidence.MDY
            || (readings == ColumnEvidence.DATE && showsMonthFirst && !showsDayFirst)
        ? CsvOptions.DateOrder.MDY
        : null;
  }
}
