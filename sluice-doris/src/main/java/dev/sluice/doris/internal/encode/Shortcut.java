package dev.sluice.doris.internal.encode;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Cells;
import dev.sluice.doris.internal.table.Binding;
import dev.sluice.doris.internal.table.DorisType;
import dev.sluice.doris.internal.table.Fit;
import java.util.Arrays;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Writes a whole field in one step, for the commonest values of the commonest types. What it writes
 * is what the column's {@link ValueWriter} would, and whatever needs a check or an escape is left
 * to that.
 */
final class Shortcut {
  /** A longer string gains little, and is more likely to need an escape. */
  private static final int LONGEST_STRING = 253;

  private final Kind kind;
  private final Ascii.Constant before;
  private final int closing;
  private final int scale;
  private final int longest;

  private enum Kind {
    INTEGER,
    DECIMAL,
    DATE,
    STRING,
    NONE
  }

  /**
   * Chooses the shortcut for a column.
   *
   * @param separator all that comes between the last value and this one
   * @param limit the most bytes in a string
   */
  Shortcut(Binding binding, byte[] separator, boolean enclosed, int limit) {
    this.kind = kind(binding.field().type(), binding.column().type());
    this.closing = enclosed ? 1 : 0;
    byte[] opening = Arrays.copyOf(separator, separator.length + closing);
    Arrays.fill(opening, separator.length, opening.length, (byte) '"');
    this.before = new Ascii.Constant(opening);
    this.scale = binding.field().type() instanceof Types.DecimalType decimal ? decimal.scale() : 0;
    this.longest = Math.min(limit, LONGEST_STRING);
  }

  private static Kind kind(Type source, DorisType target) {
    if (source instanceof Types.StringType) {
      return SuspectValues.hasUnknownLength(target) ? Kind.NONE : Kind.STRING;
    } else if (target.isText() || Fit.of(source, target) != Fit.WHOLE) {
      return Kind.NONE;
    }
    return switch (source.typeId()) {
      case INTEGER, LONG -> Kind.INTEGER;
      case DECIMAL -> Cells.isNumber(source) ? Kind.DECIMAL : Kind.NONE;
      case DATE -> Kind.DATE;
      default -> Kind.NONE;
    };
  }

  /** The most bytes that {@link #put} touches. */
  int room() {
    return kind == Kind.NONE ? 0 : before.room() + Math.max(Ascii.ROOM, LONGEST_STRING + 1);
  }

  /** Returns where the field ends, or -1 if it is left to the column's writer. */
  int put(byte[] data, int cell, byte[] text, int from) {
    if (kind == Kind.NONE || Cells.isNull(data, cell)) {
      return -1;
    }
    int at = before.put(text, from);
    int end =
        kind == Kind.STRING
            ? putString(data, cell, text, at)
            : putNumber(Cells.number(data, cell), text, at);
    if (end < 0) {
      return -1;
    }
    text[end] = '"';
    return end + closing;
  }

  private int putNumber(long value, byte[] text, int at) {
    if (kind == Kind.INTEGER) {
      return Ascii.putLong(value, text, at);
    } else if (kind == Kind.DECIMAL) {
      return Ascii.putDecimal(value, scale, text, at);
    }
    return DorisDates.has(value) ? Ascii.putDate(value, text, at) : -1;
  }

  /** Returns -1 unless the string is short and plain ASCII. */
  private int putString(byte[] data, int cell, byte[] text, int at) {
    int from = Cells.payload(data, cell);
    int length = Cells.end(data, cell) - from;
    // CSV escapes an apostrophe at the start.
    if (length > longest || (length > 0 && data[from] == '\'')) {
      return -1;
    }
    return Ascii.copyPlain(data, from, length, text, at);
  }
}
