package dev.sluice.internal.json;

import static dev.sluice.cells.Cells.MOST_DIGITS;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.math.BigDecimal;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * What the JSON numbers seen so far need of a type. The order in which they come does not matter.
 */
public final class NumberGuess {

  /** A long holds any 18 digits, and a double gives back any 15. */
  private static final int LONG_DIGITS = 18;

  private static final int DOUBLE_DIGITS = 15;
  private static final ValueParser LONGS =
      ValueParsers.of(Types.LongType.get(), Spelling.ANY, null);
  private static final ValueParser DOUBLES =
      ValueParsers.of(Types.DoubleType.get(), Spelling.ANY, null);
  private static final Pattern HUGE_EXPONENT = Pattern.compile("[eE][-+]?\\d{4}");

  private boolean whole = true;
  private boolean fitsLong = true;
  private boolean fitsDouble = true;
  private boolean floatingPoint;
  private boolean computed;
  private boolean padded;
  private long integerDigits;
  private long scale;

  /** Takes a checked number. */
  public void see(byte[] text, int from, int to) {
    int start = text[from] == '-' ? from + 1 : from;
    int point = to;
    boolean exponent = false;
    boolean zero = true;
    for (int at = start; at < to; at++) {
      point = text[at] == '.' ? at : point;
      exponent |= text[at] > '9';
      zero &= text[at] <= '0';
    }
    whole &= point == to && !exponent;
    floatingPoint |= exponent || (zero && start > from && point < to);
    fitsLong =
        fitsLong
            && whole
            && (to - start <= LONG_DIGITS || LONGS.parse(text, from, to, new Buffer(0)));
    fitsDouble =
        fitsDouble
            && ((to - start <= DOUBLE_DIGITS && !exponent)
                || DOUBLES.parse(text, from, to, new Buffer(0)));
    if (exponent) {
      seeExponent(new String(text, from, to - from, UTF_8));
    } else {
      int before = text[start] == '0' && point < to ? 0 : point - start;
      int places = Math.max(0, to - point - 1);
      seeDigits(before, places);
      computed |= TypeGuess.isComputed(before, places);
      padded |= places > 1 && text[to - 1] == '0';
    }
  }

  private void seeExponent(String written) {
    if (written.length() > 2 * MOST_DIGITS || HUGE_EXPONENT.matcher(written).find()) {
      seeDigits(Integer.MAX_VALUE, 0);
    } else {
      BigDecimal value = new BigDecimal(written);
      seeDigits(value.precision() - value.scale(), value.scale());
    }
  }

  private void seeDigits(long before, long after) {
    integerDigits = Math.max(integerDigits, before);
    scale = Math.max(scale, after);
  }

  public void merge(NumberGuess other) {
    whole &= other.whole;
    fitsLong &= other.fitsLong;
    fitsDouble &= other.fitsDouble;
    floatingPoint |= other.floatingPoint;
    computed |= other.computed;
    padded |= other.padded;
    seeDigits(other.integerDigits, other.scale);
  }

  public boolean fitsDouble() {
    return fitsDouble;
  }

  /** For a stream, whose later fractions may be longer: a double, unless that would change one. */
  Type openType() {
    if (fitsLong) {
      return Types.LongType.get();
    } else if (fitsDouble && !whole) {
      return Types.DoubleType.get();
    }
    return fitsDecimal() ? Types.DecimalType.of(MOST_DIGITS, (int) scale) : Types.StringType.get();
  }

  /** A decimal, unless the numbers were written as floating point and a double gives them back. */
  public Type exactType() {
    if (fitsLong) {
      return Types.LongType.get();
    } else if (fitsDouble && (floatingPoint || (computed && !padded) || !fitsDecimal())) {
      return Types.DoubleType.get();
    } else if (!fitsDecimal()) {
      return Types.StringType.get();
    }
    return TypeGuess.decimal((int) (integerDigits + scale), (int) scale);
  }

  private boolean fitsDecimal() {
    return integerDigits + scale <= MOST_DIGITS;
  }
}
