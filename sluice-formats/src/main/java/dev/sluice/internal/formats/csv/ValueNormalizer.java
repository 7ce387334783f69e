package dev.sluice.internal.formats.csv;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.Conventions.Mark;
import dev.sluice.internal.formats.CsvChoices;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Rewrites the values of one column as the parsers take them. For one thread. */
final class ValueNormalizer {
  private final Notation.Column notation;
  private final boolean shortYears;
  private final Buffer number = new Buffer(0);

  ValueNormalizer(Notation.Column notation, CsvChoices choices) {
    this.notation = notation;
    this.shortYears = choices.dateOrder() != null;
  }

  /** Whether a parser could take a number with a point as it is written, and get it wrong. */
  boolean doubtsPoints() {
    return notation.mark() == Mark.COMMA || notation.mark() == Mark.UNKNOWN;
  }

  /** Returns false, and leaves the value, if it is no number in the column's notation. */
  boolean number(FieldText value) {
    Mark mark = notation.mark();
    if (((mark == Mark.UNKNOWN || mark == Mark.PLAIN) && value.has(','))
        || (mark == Mark.UNKNOWN && value.has('.') && rewrites(value, ','))
        || !rewrites(value, mark == Mark.COMMA ? ',' : '.')) {
      return false;
    }
    value.become(number);
    return true;
  }

  private boolean rewrites(FieldText value, char mark) {
    return NumberText.rewrite(value.text, value.from, value.to, mark, number) != NumberText.INVALID;
  }

  boolean date(FieldText value) {
    return become(value, DateText.rewrite(value, notation.order(), shortYears));
  }

  /** Rewrites a value for a column of this type. Returns false if a parser must not see it. */
  boolean forType(Type type, boolean guessed, FieldText value) {
    Kind kind = Kind.of(type);
    if (kind == Kind.NUMBER) {
      return number(value) || !(doubtsPoints() && value.has('.'));
    } else if (kind == Kind.DATE && !date(value) && !guessed) {
      become(value, DateText.rewritePacked(value.toString()));
    } else if (type instanceof Types.BooleanType) {
      int truth = Words.truth(value.text, value.from, value.to);
      become(value, truth == 0 ? null : Boolean.toString(Words.isTrue(truth)));
    } else if (type instanceof Types.TimeType) {
      become(value, DateText.rewriteTime(value.toString()));
    }
    return true;
  }

  private static boolean become(FieldText value, @Nullable String rewritten) {
    if (rewritten != null) {
      value.become(rewritten);
    }
    return rewritten != null;
  }

  /** The flag under which a value that was refused might be read, if there is one. */
  @Nullable String flagFor(Type type, FieldText value) {
    Kind kind = Kind.of(type);
    if (Words.isUsualNull(value.toString())) {
      return "--null";
    } else if (kind == Kind.DATE && !date(value)) {
      return DateText.rewriteSomehow(value) != null ? "--date-order" : null;
    }
    return kind == Kind.NUMBER && NumberText.isNumber(value.toString()) && !number(value)
        ? "--decimal-mark"
        : null;
  }
}
