package dev.sluice.internal.formats.csv;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.formats.Conventions;
import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.load.CsvOptions.DateOrder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Settles how one file writes numbers and dates. A column's own values decide first, then the
 * file's other columns, and then the table's earlier files. What is still open becomes a doubt.
 */
final class NotationFinder {
  private static final String OR_TEXT = ", or keep the column as text with --schema";

  private final FileEvidence file;
  private final CsvChoices choices;
  private final boolean commas;

  /** Semicolons part fields where commas are decimal. */
  private final boolean semicolons;

  private final Set<Mark> marks = EnumSet.noneOf(Mark.class);
  private final Set<DateOrder> orders = EnumSet.noneOf(DateOrder.class);
  private final Map<String, String> flags = new TreeMap<>();

  NotationFinder(FileEvidence file) {
    this.file = file;
    this.choices = file.input.choices();
    this.commas = file.input.syntax().delimiter() == ',';
    this.semicolons = file.input.syntax().delimiter() == ';';
    for (ColumnEvidence column : file.columns) {
      if (!column.isText) {
        shown(column).ifPresent(marks::add);
        orders.addAll(
            column.orders.size() == 1 && column.ordered != null ? column.orders : Set.of());
      }
    }
    Conventions earlier = file.input.context().conventions();
    marks.addAll(marks.isEmpty() ? earlier.marks() : List.of());
    orders.addAll(orders.isEmpty() ? earlier.dateOrders() : List.of());
  }

  /** The mark that a column's own values prove. */
  private Optional<Mark> shown(ColumnEvidence column) {
    if (column.marks.size() != 1) {
      return Optional.empty();
    } else if (column.marks.contains(Mark.POINT)) {
      return column.comma == null
          ? Optional.of(Mark.PLAIN)
          : Optional.of(Mark.POINT).filter(mark -> column.point != null || isNoList(column));
    }
    // One stray 1,5 would make thousands of every 1.200.
    boolean stray = commas && column.point != null && !has(column, NumberText.NO_LIST);
    return Optional.of(Mark.COMMA)
        .filter(
            mark ->
                !stray
                    && (column.comma == null
                        ? column.kind == Kind.NUMBER
                        : semicolons || isNoList(column)));
  }

  private static boolean isNoList(ColumnEvidence column) {
    return column.kind == Kind.NUMBER || has(column, NumberText.NO_LIST);
  }

  private static boolean has(ColumnEvidence column, int flag) {
    return (column.numberFlags & flag) != 0;
  }

  private Mark mark(ColumnEvidence column) {
    if (choices.decimalMark() != null) {
      return choices.decimalMark() == '.' ? Mark.POINT : Mark.COMMA;
    }
    Optional<Mark> own = column.marks.isEmpty() ? Optional.of(Mark.PLAIN) : shown(column);
    boolean onlyCommas = marks.equals(Set.of(Mark.COMMA));
    boolean onlyPoints = !marks.isEmpty() && !marks.contains(Mark.COMMA);
    if (own.isPresent()) {
      return own.get();
    } else if (onlyCommas
        && column.marks.contains(Mark.COMMA)
        && !(commas && column.point != null)) {
      return Mark.COMMA;
    } else if (!column.marks.contains(Mark.POINT)) {
      // Beside 1.5, 1,5 is a list, and 1.234.567 with no comma anywhere is a code.
      return column.kind == Kind.GUESSED && (column.comma == null || onlyPoints)
          ? Mark.PLAIN
          : Mark.UNKNOWN;
    } else if (semicolons) {
      return Mark.UNKNOWN;
    } else if (column.comma != null) {
      return onlyPoints && (marks.contains(Mark.POINT) || isNoList(column))
          ? Mark.POINT
          : Mark.UNKNOWN;
    }
    return onlyPoints || (commas && marks.isEmpty()) ? Mark.PLAIN : Mark.UNKNOWN;
  }

  private @Nullable DateOrder order(ColumnEvidence column) {
    Set<DateOrder> known = column.orders.size() == 1 ? column.orders : orders;
    return known.size() == 1 && column.orders.containsAll(known) ? known.iterator().next() : null;
  }

  /** Adds what each of the file's columns shows to the guess for its name. */
  Notation settle(List<ColumnGuess> guesses) {
    List<Notation.Column> columns = new ArrayList<>();
    boolean headerIsNoRow = false;
    for (int field = 0; field < guesses.size(); field++) {
      ColumnEvidence column = file.columns.get(field);
      Notation.Column notation =
          new Notation.Column(mark(column), order(column), column.hasQuoted && !column.hasUnquoted);
      ColumnGuess guess = guesses.get(field);
      boolean typed = settleType(column, notation, guess);
      if (typed) {
        settleNumbers(column, notation.mark(), guess);
        settleDates(column, notation.order(), guess);
      }
      headerIsNoRow |=
          typed && column.typed > 0 && !FirstRecords.isValue(file.input.names().get(field));
      guess.add(column, notation);
      columns.add(notation);
    }
    return new Notation(List.copyOf(columns), flags, headerIsNoRow);
  }

  /** Returns false if the column is text. */
  private boolean settleType(ColumnEvidence column, Notation.Column notation, ColumnGuess guess) {
    if (!column.kind.isGuessed()) {
      return column.kind != Kind.TEXT;
    }
    Mark mark = notation.mark();
    boolean asComma =
        mark == Mark.COMMA || (mark == Mark.UNKNOWN && !column.marks.contains(Mark.POINT));
    TypeGuess numbers = asComma ? column.withComma : column.withPoint;
    numbers.merge(column.common);
    NotedValue edge = file.oddEdge(column);
    NotedValue marked = NotedValue.first(column.point, column.comma);
    boolean versions = marked != null && choices.decimalMark() == null && numbers.mayBeVersions();
    boolean isText =
        column.isText
            || versions
            || (edge == null && !column.otherWords.isEmpty())
            || (edge == null && column.typed > 0 && column.truths != 0)
            || !column.marks.contains(asComma ? Mark.COMMA : Mark.POINT)
            || (mark == Mark.PLAIN && column.comma != null)
            || (column.orders.isEmpty() && column.kind == Kind.GUESSED)
            // 1 234 is as likely a telephone number. In a key, 1,000 and 1000 must not become one.
            || (has(column, NumberText.SPACES) && !has(column, NumberText.DECIMAL_MARK))
            || (guess.isKey()
                && (asComma
                    ? column.numberFlags != 0
                    : column.comma != null || has(column, NumberText.RESPELLED)));
    if (versions) {
      guess.remark(
          requireNonNull(marked)
              .saying(
                  "may be a version or a list, since some values in the column end in 0 and others"
                      + " have fewer places. So the column is text. --schema would give it a"
                      + " type"));
    }
    guess.doubt(edge);
    guess.addType(isText ? null : numbers, column.typed > 0 ? 0 : column.truths);
    return !isText && !(numbers.type() instanceof Types.StringType);
  }

  private void settleNumbers(ColumnEvidence column, Mark mark, ColumnGuess guess) {
    NotedValue marked = NotedValue.first(column.point, column.comma);
    if (marked == null) {
      return;
    }
    NotedValue open =
        requireNonNullElse(column.comma, marked)
            .saying(
                (column.comma != null && !isNoList(column)
                        ? "could be a list, or a number with a decimal mark or one between"
                            + " thousands"
                        : "could have a decimal mark or one between thousands")
                    + ", and nothing in the file tells which. Say --decimal-mark point or comma"
                    + OR_TEXT);
    if (mark == Mark.UNKNOWN) {
      guess.doubt(open);
    } else if (mark == Mark.PLAIN && marks.isEmpty()) {
      guess.assumePoint(open);
    } else {
      guess.marks.add(mark == Mark.POINT && column.comma == null ? Mark.PLAIN : mark);
    }
    if (mark == Mark.COMMA || (mark == Mark.POINT && column.comma != null)) {
      flags.putIfAbsent("--decimal-mark", mark.name().toLowerCase(Locale.ROOT));
    }
  }

  private void settleDates(ColumnEvidence column, @Nullable DateOrder order, ColumnGuess guess) {
    if (column.shortYear != null) {
      guess.doubt(
          column.shortYear.saying(
              "has a year of two digits. Say --date-order dmy, mdy or ymd, which takes years from"
                  + " 1969 to 2068"
                  + OR_TEXT));
    } else if (column.orders.isEmpty() && column.ordered != null) {
      guess.doubt(
          column.ordered.saying(
              "is among dates of which some have the day first, and some the month. Write them all"
                  + " in one order"
                  + OR_TEXT));
    } else if (order == null && column.ordered != null) {
      guess.doubt(
          column.ordered.saying(
              "could have the day or the month first, and nothing in the file tells which. Say"
                  + " --date-order dmy or mdy"
                  + OR_TEXT));
    } else if (order != null && (column.ordered != null || choices.dateOrder() != null)) {
      guess.dateOrders.add(order);
      flags.putIfAbsent("--date-order", order.name().toLowerCase(Locale.ROOT));
    }
  }
}
