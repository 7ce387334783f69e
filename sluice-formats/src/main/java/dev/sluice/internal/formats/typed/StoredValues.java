package dev.sluice.internal.formats.typed;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** What one primitive column of a file holds: an Iceberg type, and the way to its cells. */
public record StoredValues(Type type, Conversion conversion) {

  /** Values whose cells are already those of the type. */
  public static StoredValues exact(Type type) {
    return new StoredValues(type, Shortcut.COPY);
  }

  /** Bytes that should be UTF-8. */
  public static StoredValues strings() {
    return new StoredValues(Types.StringType.get(), Casts.TEXT);
  }

  /** Values of the type, written as text. */
  public static StoredValues writtenAs(Type type) {
    return new StoredValues(type, Casts.TEXT.then(Casts.of(Types.StringType.get(), type, null)));
  }

  /** Days since 1970. */
  public static StoredValues dates(WriterCalendar calendar) {
    return new StoredValues(
        Types.DateType.get(),
        Shortcut.inRange(
            WriterCalendar.FIRST_GREGORIAN_DAY,
            Integer.MAX_VALUE,
            (data, cell, out) -> Cells.addNumber(out, calendar.day(Cells.number(data, cell)))));
  }

  /**
   * Unscaled values. Those that are too wide for Iceberg are text.
   *
   * @param numbers whether their cells are numbers. Otherwise they are big-endian two's complement.
   */
  public static StoredValues decimals(int precision, int scale, boolean numbers) {
    if (precision > MOST_DIGITS) {
      return new StoredValues(
          Types.StringType.get(),
          (data, cell, out) ->
              Values.add(
                  out,
                  Types.StringType.get(),
                  decimal(data, cell, precision, scale).toPlainString()));
    }
    Type type = Types.DecimalType.of(precision, scale);
    long limit = precision > 18 ? 0 : BigInteger.TEN.pow(precision).longValueExact();
    Conversion full =
        (data, cell, out) -> {
          int from = Cells.payload(data, cell);
          int length = Cells.end(data, cell) - from;
          if (!numbers && (limit == 0 || length == 0 || length > Long.BYTES)) {
            Values.add(out, type, decimal(data, cell, precision, scale));
            return;
          }
          long unscaled =
              numbers ? Cells.number(data, cell) : Bytes.readLongBig(data, from) >> (-length << 3);
          if (unscaled <= -limit || unscaled >= limit) {
            throw Conversion.Misfit.of(BigDecimal.valueOf(unscaled, scale).toPlainString(), type);
          }
          Cells.addNumber(out, unscaled);
        };
    return new StoredValues(type, numbers ? Shortcut.inRange(1 - limit, limit - 1, full) : full);
  }

  private static BigDecimal decimal(byte[] data, int cell, int precision, int scale)
      throws Conversion.Misfit {
    int from = Cells.payload(data, cell);
    int length = Cells.end(data, cell) - from;
    BigDecimal value =
        length == 0 || length > 1 << 10
            ? null
            : new BigDecimal(new BigInteger(data, from, length), scale);
    if (value == null || value.precision() > precision || scale > 1 << 12) {
      throw new Conversion.Misfit(
          value == null ? Casts.hex(data, cell) : value.toString(),
          "does not fit the file's own decimal(%d, %d). Mend the value"
              .formatted(precision, scale));
    }
    return value;
  }
}
