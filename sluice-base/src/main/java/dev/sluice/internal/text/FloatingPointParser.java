package dev.sluice.internal.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.row.Cells;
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

  /** Text with no more digits than this always survives. */
  private final int safeDigits;

  FloatingPointParser(Type type, Spelling spelling) {
    this.single = Storage.of(type) == Storage.FLOAT;
    this.spelling = spelling;
    this.safeDigits = single ? 6 : 15;
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    NumberShape shape = NumberShape.of(text, from, to);
    if (shape != null
        && !shape.hasExponent()
        && shape.integerDigits() + shape.fractionDigits() <= safeDigits) {
      add(row, ofFewDigits(text, from, to, shape.fractionDigits()));
      return true;
    }
    if (shape == null && spelling != Spelling.ANY) {
      return false;
    }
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

  // Both operands are exact, so the one division rounds correctly.
  private double ofFewDigits(byte[] text, int from, int to, int fractionDigits) {
    long digits = 0;
    for (int at = from; at < to; at++) {
      digits = text[at] < '0' ? digits : digits * 10 + (text[at] - '0');
    }
    long divisor = Digits.powerOfTen(fractionDigits);
    double magnitude = single ? (float) digits / (float) divisor : (double) digits / divisor;
    return text[from] == '-' ? -magnitude : magnitude;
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
