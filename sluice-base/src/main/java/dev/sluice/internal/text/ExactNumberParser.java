package dev.sluice.internal.text;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.row.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Integers and decimals. A value that would have to be rounded does not fit. */
final class ExactNumberParser implements ValueParser {
  private final Type type;
  private final Spelling spelling;
  private final int scale;
  private final BigInteger least;
  private final BigInteger most;
  private final WideInteger wideLimit;

  /** The largest unscaled magnitude that the fast path may store. */
  private final long fastLimit;

  /** The width of the cell, or 0 if it is a number. */
  private final int fixedWidth;

  ExactNumberParser(Type type, Spelling spelling) {
    this.type = type;
    this.spelling = spelling;
    if (type instanceof Types.DecimalType decimal) {
      this.scale = decimal.scale();
      this.most = BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE);
      this.least = most.negate();
      this.fixedWidth =
          Storage.of(type).isNumber() ? 0 : TypeUtil.decimalRequiredBytes(decimal.precision());
    } else {
      this.scale = 0;
      this.most =
          BigInteger.valueOf(
              Storage.of(type) == Storage.INT32 ? Integer.MAX_VALUE : Long.MAX_VALUE);
      this.least = most.not();
      this.fixedWidth = 0;
    }
    this.wideLimit = new WideInteger(most);
    this.fastLimit = most.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    boolean negative = text[from] == '-';
    int start = negative ? from + 1 : from;
    long unscaled = scale == 0 ? integer(text, start, to) : decimal(text, start, to);
    if (unscaled < (negative ? 1 : 0) || unscaled > fastLimit) {
      return isPlain(NumberShape.of(text, from, to))
          ? parseWide(text, from, to, row) || parseSlowly(text, from, to, row)
          : spelling == Spelling.ANY && parseSlowly(text, from, to, row);
    }
    long value = negative ? -unscaled : unscaled;
    add(row, value >> 63, value);
    return true;
  }

  private void add(Buffer row, long high, long low) {
    if (fixedWidth == 0) {
      Cells.addNumber(row, low);
    } else {
      Cells.addTag(row, fixedWidth);
      int highBytes = fixedWidth - Long.BYTES;
      row.addLongBig(high << (-highBytes << 3));
      row.resize(row.size() - Long.BYTES + highBytes);
      row.addLongBig(low);
    }
  }

  /** Digits with no leading zero, or negative. */
  private static long integer(byte[] text, int from, int to) {
    return text[from] == '0' && to - from > 1 ? -1 : Digits.parse(text, from, to);
  }

  /** The unscaled value of a plain decimal of at most 18 digits, or negative. */
  private long decimal(byte[] text, int from, int to) {
    int point = to - scale - 1;
    if (point <= from || text[point] != '.') {
      point = Digits.end(text, from, to);
      if (spelling == Spelling.KEY
          || (point < to && (text[point] != '.' || to - point - 1 > scale))) {
        return -1;
      }
    }
    long whole = integer(text, from, point);
    long fraction = point == to ? 0 : Digits.parse(text, point + 1, to);
    if ((whole | fraction) < 0 || point - from + scale > Digits.MOST) {
      return -1;
    }
    int missing = scale - Math.max(0, to - point - 1);
    return whole * Digits.powerOfTen(scale) + fraction * Digits.powerOfTen(missing);
  }

  /** Not even zeros may be cut: where points group thousands, 1.000 is no 1. */
  private boolean isPlain(@Nullable NumberShape shape) {
    return shape != null
        && shape.isExact()
        && shape.fractionDigits() <= scale
        && (spelling != Spelling.KEY || shape.fractionDigits() == scale);
  }

  /** Takes a number that {@link #isPlain}, unless its magnitude is above the greatest value. */
  private boolean parseWide(byte[] text, int from, int to, Buffer row) {
    int start = text[from] == '-' ? from + 1 : from;
    int point = Digits.end(text, start, to);
    if (point - start + scale > WideInteger.MOST_DIGITS) {
      return false;
    }
    WideInteger unscaled = new WideInteger();
    unscaled.appendDigits(text, start, point);
    unscaled.appendDigits(text, point + 1, to);
    unscaled.appendZeros(scale - Math.max(0, to - point - 1));
    if (unscaled.exceeds(wideLimit)) {
      return false;
    } else if (start > from) {
      unscaled.negate();
    }
    add(row, unscaled.high(), unscaled.low());
    return true;
  }

  private boolean parseSlowly(byte[] text, int from, int to, Buffer row) {
    BigDecimal value = NumberShape.decimal(text, from, to);
    if (value == null || value.stripTrailingZeros().scale() > scale) {
      return false;
    }
    BigInteger unscaled = value.setScale(scale).unscaledValue();
    if (unscaled.compareTo(least) < 0 || unscaled.compareTo(most) > 0) {
      return false;
    }
    Values.add(row, type, type instanceof Types.DecimalType ? value : unscaled);
    return true;
  }
}
