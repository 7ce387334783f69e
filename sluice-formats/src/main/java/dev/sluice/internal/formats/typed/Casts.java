package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns the values of one primitive type into those of another, exactly or not at all. */
final class Casts {
  /** Takes bytes as a string. */
  static final Conversion TEXT =
      Shortcut.ifText(
          (data, cell, out) -> {
            throw new Conversion.Misfit(
                hex(data, cell), "is not valid UTF-8. Mend it, or make the column binary");
          });

  private static final Set<Type.TypeID> BYTES =
      Set.of(Type.TypeID.BINARY, Type.TypeID.FIXED, Type.TypeID.UUID);

  private static final long MICROS_A_SECOND = 1_000_000;

  private Casts() {}

  /** The zone, if any, is that of timestamps that have none. */
  static Conversion of(Type from, Type to, @Nullable ZoneId zone) {
    Type.TypeID source = from.typeId();
    Type.TypeID target = to.typeId();
    if (target == Type.TypeID.STRING
        && (source == Type.TypeID.BINARY || source == Type.TypeID.FIXED)) {
      return TEXT;
    } else if (BYTES.contains(target)
        && (BYTES.contains(source)
            || (source == Type.TypeID.STRING && target != Type.TypeID.UUID))) {
      return bytes(to);
    } else if (source == Type.TypeID.INTEGER && target == Type.TypeID.LONG) {
      return Shortcut.COPY;
    } else if ((source == Type.TypeID.INTEGER || source == Type.TypeID.LONG)
        && target == Type.TypeID.DOUBLE) {
      return Casts::wholeToDouble;
    } else if (from instanceof Types.DecimalType narrow
        && to instanceof Types.DecimalType wide
        && narrow.scale() == wide.scale()
        && narrow.precision() <= wide.precision()
        && Storage.of(wide).isNumber()) {
      return Shortcut.COPY;
    } else if (source == Type.TypeID.FLOAT && target == Type.TypeID.DOUBLE) {
      return (data, cell, out) ->
          Cells.addNumber(
              out, Double.doubleToLongBits(Float.intBitsToFloat((int) Cells.number(data, cell))));
    } else if (source == Type.TypeID.DOUBLE && target == Type.TypeID.FLOAT) {
      return Casts::narrow;
    } else if (from.equals(Types.TimestampType.withZone())
        && to.equals(Types.TimestampType.withoutZone())) {
      return wallClock(zone);
    }
    return throughText(from, to, zone);
  }

  /** Exports of MySQL's DATETIME are instants, counted in some zone that the file does not name. */
  private static Conversion wallClock(@Nullable ZoneId zone) {
    return (data, cell, out) -> {
      long micros = Cells.number(data, cell);
      if (zone == null
          || Math.abs(micros / MICROS_A_SECOND) > Long.MAX_VALUE / MICROS_A_SECOND - 86_400) {
        throw new Conversion.Misfit(
            ValueText.ofCell(Types.TimestampType.withZone(), data, cell),
            "is an instant, and the column has no zone. Say with --time-zone whose clock it is to"
                + " show, such as UTC");
      }
      Cells.addNumber(
          out,
          micros
              + MICROS_A_SECOND
                  * zone.getRules()
                      .getOffset(Instant.ofEpochSecond(Math.floorDiv(micros, MICROS_A_SECOND)))
                      .getTotalSeconds());
    };
  }

  private static Conversion bytes(Type to) {
    int length = to instanceof Types.FixedType fixed ? fixed.length() : 16;
    return (data, cell, out) -> {
      if (!(to instanceof Types.BinaryType)
          && Cells.end(data, cell) - Cells.payload(data, cell) != length) {
        throw new Conversion.Misfit(
            hex(data, cell), "is not the %d bytes of %s. Mend the value".formatted(length, to));
      }
      Cells.addCell(out, data, cell);
    };
  }

  private static void wholeToDouble(byte[] data, int cell, Buffer out) throws Conversion.Misfit {
    long whole = Cells.number(data, cell);
    double rounded = (double) whole;
    // The largest long rounds up to a double that the cast would bring back down.
    if ((long) rounded != whole || whole == Long.MAX_VALUE) {
      throw new Conversion.Misfit(
          Long.toString(whole),
          "would be rounded in a double. Load into a decimal column, which --schema makes in a new"
              + " table");
    }
    Cells.addNumber(out, Double.doubleToLongBits(rounded));
  }

  private static void narrow(byte[] data, int cell, Buffer out) throws Conversion.Misfit {
    double value = Double.longBitsToDouble(Cells.number(data, cell));
    if (Double.compare((float) value, value) != 0) {
      throw Conversion.Misfit.of(ValueText.of(value), Types.FloatType.get());
    }
    Cells.addNumber(out, Float.floatToIntBits((float) value));
  }

  /** As if the value had been written to CSV, whose parsers refuse what would change. */
  private static Conversion throughText(Type from, Type to, @Nullable ZoneId zone) {
    ValueParser parser = ValueParsers.of(to, Spelling.ANY, zone);

    return (data, cell, out) -> {
      String written = ValueText.ofCell(from, data, cell);
      if (written.isEmpty() || !parser.parse(written, out)) {
        throw Conversion.Misfit.of(Fault.shortened(written), to);
      }
    };
  }

  static String hex(byte[] data, int cell) {
    int from = Cells.payload(data, cell);
    return ValueText.of(
        Arrays.copyOfRange(
            data, from, Math.min(Cells.end(data, cell), from + Fault.LONGEST_VALUE_SHOWN / 2)));
  }
}
