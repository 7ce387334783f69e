package dev.sluice.internal.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Storage;
import java.math.BigDecimal;
import java.util.Locale;
import org.apache.iceberg.types.Type;

/**
 * Floats and doubles. Text fits if the stored value gives it back, when printed with as many digits
 * or with the fewest that identify it. So {@code 0.1} fits, and {@code 16777217} fits no float.
 */
final class FloatingPointParser implements ValueParser {
  private final boolean single;
  private final Spelling spelling;

  FloatingPointParser(Type type, Spelling spelling) {
    this.single = Storage.of(type) == Storage.FLOAT;
    this.spelling = spelling;
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    NumberShape shape = NumberShape.of(text, from, to);
    double magnitude = shape == null ? Double.NaN : magnitude(shape, text, from, to);
    if (Double.isNaN(magnitude)) {
      return (shape != null || spelling == Spelling.ANY) && parseSlowly(text, from, to, row);
    }
    add(row, text[from] == '-' ? -magnitude : magnitude);
    return true;
  }

  /** NaN if it takes big numbers to tell the value, or whether it fits. */
  private double magnitude(NumberShape shape, byte[] text, int from, int to) {
    int start = text[from] == '-' ? from + 1 : from;
    int point = start + Math.max(1, shape.integerDigits());
    int places = shape.fractionDigits();
    int end = places == 0 ? point : point + 1 + places;
    long digits = Digits.parse(text, start, point);
    if (places > 0 && digits == 0) {
      int first = point + 1;
      while (end - first > Digits.MOST && text[first] == '0') {
        first++;
      }
      digits = Digits.parse(text, first, end);
    } else if (point - start + places > Digits.MOST) {
      return Double.NaN;
    } else if (places > 0) {
      digits = digits * Digits.powerOfTen(places) + Digits.parse(text, point + 1, end);
    }
    long exponent = 0;
    if (shape.hasExponent()) {
      boolean signed = text[end + 1] < '0';
      exponent = Digits.parse(text, end + (signed ? 2 : 1), to);
    }
    if ((digits | exponent) < 0 || exponent > Short.MAX_VALUE) {
      return Double.NaN;
    }
    boolean downwards = shape.hasExponent() && text[end + 1] == '-';
    return NearestFloat.of(digits, (int) (downwards ? -exponent : exponent) - places, single);
  }

  private boolean parseSlowly(byte[] text, int from, int to, Buffer row) {
    String written = new String(text, from, to - from, ISO_8859_1).trim();
    BigDecimal exact = NumberShape.decimal(text, from, to);
    if (exact == null) {
      return parseSpecial(written.toLowerCase(Locale.ROOT), row);
    }
    double value =
        single ? NumberInput.parseFloat(written, true) : NumberInput.parseDouble(written, true);
    if (Double.isInfinite(value) || !givesBack(value, exact)) {
      return false;
    }
    add(row, value);
    return true;
  }

  private boolean givesBack(double value, BigDecimal written) {
    String shortest =
        single ? NumberOutput.toString((float) value, true) : NumberOutput.toString(value, true);
    if (new BigDecimal(shortest).compareTo(written) == 0) {
      return true;
    }
    BigDecimal halfDigit = BigDecimal.valueOf(5, written.scale() + 1);
    return new BigDecimal(value).subtract(written).abs().compareTo(halfDigit) <= 0;
  }

  private boolean parseSpecial(String word, Buffer row) {
    switch (word) {
      case "nan" -> add(row, Double.NaN);
      case "inf", "+inf", "infinity", "+infinity" -> add(row, Double.POSITIVE_INFINITY);
      case "-inf", "-infinity" -> add(row, Double.NEGATIVE_INFINITY);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void add(Buffer row, double value) {
    Cells.addNumber(
        row, single ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value));
  }
}
