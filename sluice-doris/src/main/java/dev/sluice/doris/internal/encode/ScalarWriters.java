package dev.sluice.doris.internal.encode;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.Utf8;
import dev.sluice.doris.internal.table.DorisType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Chooses the writer for a primitive type and a column that the probe has found to fit it. */
final class ScalarWriters {
  private static final int SECONDS_PER_DAY = 86_400;

  private ScalarWriters() {}

  /** Inside a nested value Doris turns what it cannot read into NULL, so less is risked there. */
  static ValueWriter.Formed of(Type source, DorisType target, boolean inside) {
    return switch (source.typeId()) {
      case BOOLEAN, UNKNOWN ->
          bare(
              target.bits() > 0
                  ? ScalarWriters::addNumber
                  : (data, cell, out) ->
                      Ascii.add(Cells.number(data, cell) == 0 ? "false" : "true", out));
      case INTEGER, LONG -> bare(integer(target));
      case FLOAT, DOUBLE -> plain(floatingPoint(source, target, inside));
      case DECIMAL -> plain(decimal((Types.DecimalType) source, target));
      case DATE ->
          plain(
              (data, cell, out) -> DorisDates.add(Cells.number(data, cell), target.isText(), out));
      case TIME ->
          target.isText()
              ? plain((data, cell, out) -> Ascii.addTime(Cells.number(data, cell), 6, 6, out))
              : bare(ScalarWriters::addNumber);
      case TIMESTAMP -> plain(timestamp(6, target));
      case TIMESTAMP_NANO ->
          target.bits() > 0 ? bare(ScalarWriters::addNumber) : plain(timestamp(9, target));
      case UUID -> plain(ScalarWriters::addUuid);
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY ->
          plain(
              (data, cell, out) ->
                  Ascii.addHex(data, Cells.payload(data, cell), Cells.end(data, cell), out));
      case STRING -> new ValueWriter.Formed(ValueWriter.Form.TEXT, ScalarWriters::addString);
      case LIST, MAP, STRUCT, VARIANT ->
          throw new IllegalArgumentException("Not primitive: " + source);
    };
  }

  private static ValueWriter.Formed bare(ValueWriter writer) {
    return new ValueWriter.Formed(ValueWriter.Form.BARE, writer);
  }

  private static ValueWriter.Formed plain(ValueWriter writer) {
    return new ValueWriter.Formed(ValueWriter.Form.PLAIN, writer);
  }

  private static void addNumber(byte[] data, int cell, Buffer out) {
    Ascii.addLong(Cells.number(data, cell), out);
  }

  private static ValueWriter integer(DorisType target) {
    int digits = target.size() - target.scale();
    boolean decimal = target.kind() == DorisType.Kind.DECIMAL && digits < 19;
    if (!decimal && (target.bits() == 0 || target.bits() >= Long.SIZE)) {
      return ScalarWriters::addNumber;
    }
    long most = (decimal ? Ascii.powerOfTen(digits) : 1L << (target.bits() - 1)) - 1;
    long least = decimal ? -most : -most - 1;
    return (data, cell, out) -> {
      long value = Cells.number(data, cell);
      if (value < least || value > most) {
        throw new Unfit("is out of the range of " + target);
      }
      Ascii.addLong(value, out);
    };
  }

  /**
   * A float is written with a double's digits, which give it back however they are parsed, and
   * still do once its field is widened.
   */
  private static ValueWriter floatingPoint(Type source, DorisType target, boolean inside) {
    boolean single = source instanceof Types.FloatType;
    StringBuilder text = new StringBuilder();
    return (data, cell, out) -> {
      long bits = Cells.number(data, cell);
      double value = single ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
      if (inside && !target.isText() && !Double.isFinite(value)) {
        throw new Unfit(
            "holds "
                + value
                + ", which older releases of Doris turn into NULL inside a nested value");
      }
      text.setLength(0);
      Ascii.add(text.append(value), out);
    };
  }

  private static ValueWriter decimal(Types.DecimalType source, DorisType target) {
    int scale = source.scale();
    if (!target.isText()
        && (target.scale() < scale
            || target.size() - target.scale() < source.precision() - scale)) {
      return (data, cell, out) -> {
        BigDecimal value =
            ((BigDecimal) requireNonNull(Records.read(source, data, cell))).stripTrailingZeros();
        if (value.signum() != 0
            && (value.scale() > target.scale()
                || value.precision() - value.scale() > target.size() - target.scale())) {
          throw new Unfit("has more digits than " + target + " keeps");
        }
        Ascii.add(value.toPlainString(), out);
      };
    } else if (Cells.isNumber(source)) {
      return (data, cell, out) -> Ascii.addDecimal(Cells.number(data, cell), scale, out);
    }
    return (data, cell, out) -> {
      int low = Cells.end(data, cell) - Long.BYTES;
      long unscaled = ByteBuffer.wrap(data).getLong(low);
      boolean small = unscaled > -Ascii.powerOfTen(18) && unscaled < Ascii.powerOfTen(18);
      for (int at = Cells.payload(data, cell); at < low; at++) {
        small &= data[at] == (byte) (unscaled >> 63);
      }
      if (small) {
        Ascii.addDecimal(unscaled, scale, out);
      } else {
        Ascii.add(
            ((BigDecimal) requireNonNull(Records.read(source, data, cell))).toPlainString(), out);
      }
    };
  }

  private static ValueWriter timestamp(int digits, DorisType target) {
    int shown = target.isText() ? digits : Math.min(digits, Math.max(0, target.size()));
    long perDay = SECONDS_PER_DAY * Ascii.powerOfTen(digits);
    long step = Ascii.powerOfTen(digits - shown);
    return (data, cell, out) -> {
      long value = Cells.number(data, cell);
      if (value % step != 0) {
        throw new Unfit(
            target.size() == DorisType.UNKNOWN
                ? "has a fraction of a second, and Doris does not show how many digits the column"
                    + " keeps; if it is a DATETIME(6), say so with --column-type"
                : "has a finer fraction of a second than " + target + " keeps");
      }
      DorisDates.add(Math.floorDiv(value, perDay), target.isText(), out);
      out.add(' ');
      Ascii.addTime(Math.floorMod(value, perDay), digits, shown, out);
    };
  }

  private static void addUuid(byte[] data, int cell, Buffer out) {
    int from = Cells.payload(data, cell);
    for (int i = 0; i < 16; i += 2) {
      if (i >= 4 && i <= 10) {
        out.add('-');
      }
      Ascii.addHex(data, from + i, from + i + 2, out);
    }
  }

  private static void addString(byte[] data, int cell, Buffer out) {
    int from = Cells.payload(data, cell);
    int to = Cells.end(data, cell);
    if (!Utf8.isValid(data, from, to)) {
      throw new Unfit("is not valid UTF-8");
    }
    out.add(data, from, to - from);
  }
}
