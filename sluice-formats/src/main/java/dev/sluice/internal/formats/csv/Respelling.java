package dev.sluice.internal.formats.csv;

import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.io.Buffer;
import dev.sluice.load.CsvOptions;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Rewrites the values of one column as the parsers take them. For one thread. */
final class Respelling {
  private final Notation.Column notation;
  private final boolean shortYears;
  private final Buffer number = new Buffer(0);

  Respelling(Notation.Column notation, CsvChoices choices) {
    this.notation = notation;
    this.shortYears = choices.dateOrder() != null;
  }

  /** Whether a parser could take a number as it is written, and get it wrong. */
  boolean mayBeMisread(byte[] text, int from, int to) {
    if (notation.mark() == Notation.Mark.COMMA || notation.mark() == Notation.Mark.UNKNOWN) {
      for (int at = from; at < to; at++) {
        if (text[at] == '.') {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns false, and leaves the value, if it is no number in the column's notation. */
  boolean number(FieldText value) {
    Notation.Mark mark = notation.mark();
    if ((mark == Notation.Mark.UNKNOWN && value.has('.'))
        || ((mark == Notation.Mark.UNKNOWN || mark == Notation.Mark.PLAIN) && value.has(','))
        || NumberText.rewrite(
                value.text, value.from, value.to, mark == Notation.Mark.COMMA ? ',' : '.', number)
            == NumberText.INVALID) {
      return false;
    }
    value.become(number);
    return true;
  }

  boolean date(FieldText value) {
    return become(value, DateText.rewrite(value.toString(), notation.order(), shortYears));
  }

  /** Rewrites a value for a column of this type. Returns false if a parser must not see it. */
  boolean forType(Type type, boolean guessed, FieldText value) {
    int kind = ColumnEvidence.readingsOf(type);
    if (kind == ColumnEvidence.NUMBER) {
      return number(value) || !mayBeMisread(value.text, value.from, value.to);
    } else if (kind == ColumnEvidence.DATE && !date(value) && !guessed) {
      become(value, DateText.rewritePacked(value.toString()));
    } else if (kind == ColumnEvidence.BOOLEAN) {
      become(value, Objects.toString(BooleanWords.meaning(value.text, value.from, value.to), null));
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
    int kind = ColumnEvidence.readingsOf(type);
    String text = value.toString();
    if (NullWords.isUsual(text)) {
      return "--null";
    } else if (kind == ColumnEvidence.DATE
        && DateText.rewrite(text, notation.order(), shortYears) == null) {
      return Stream.of(CsvOptions.DateOrder.values())
              .anyMatch(order -> DateText.rewrite(text, order, true) != null)
          ? "--date-order"
          : null;
    }
    boolean isNumber =
        kind == ColumnEvidence.NUMBER
            && (NumberText.rewrite(value.text, value.from, value.to, '.', number) >= 0
                || NumberText.rewrite(value.text, value.from, value.to, ',', number) >= 0);
    return isNumber && !number(value) ? "--decimal-mark" : null;
  }
}
