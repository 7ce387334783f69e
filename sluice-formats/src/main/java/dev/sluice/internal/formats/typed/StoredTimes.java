package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;

/** Times and timestamps, in each of the units in which files count them. */
public final class StoredTimes {
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private StoredTimes() {}

  public static StoredValues times(ChronoUnit unit) {
    long nanosPerUnit = unit.getDuration().toNanos();
    Type type = Types.TimeType.get();
    return new StoredValues(
        type,
        (data, cell, out) -> {
          long count = Cells.number(data, cell);
          if (count < 0
              || count >= MICROS_PER_DAY * 1000 / nanosPerUnit
              || count * nanosPerUnit % 1000 != 0) {
            throw Conversion.Misfit.of(
                count + " " + unit.name().toLowerCase(Locale.ROOT) + " after midnight", type);
          }
          Cells.addNumber(out, count * nanosPerUnit / 1000);
        });
  }

  /**
   * Counts of milliseconds, microseconds or nanoseconds since 1970.
   *
   * @param local whether they are readings of a clock, and not instants
   */
  public static StoredValues timestamps(
      ChronoUnit unit, boolean local, Type wanted, WriterCalendar calendar) {
    boolean nanos =
        wanted instanceof Types.TimestampNanoType
            || (unit == ChronoUnit.NANOS && !(wanted instanceof Types.TimestampType));
    Type type = type(local, nanos);
    return new StoredValues(
        type,
        (data, cell, out) -> {
          long count = Cells.number(data, cell);
          if (unit == ChronoUnit.MILLIS) {
            add(calendar.instant(micros(count, type), calendar.dates()), 0, type, out);
          } else if (unit == ChronoUnit.MICROS) {
            add(calendar.instant(count, calendar.dates()), 0, type, out);
          } else if (nanos) {
            Cells.addNumber(out, count);
          } else {
            add(Math.floorDiv(count, 1000), Math.floorMod(count, 1000), type, out);
          }
        });
  }

  /** Cells that {@link #addMillisAndNanos} has made. */
  public static StoredValues millisAndNanos(boolean local, Type wanted, WriterCalendar calendar) {
    Type type = type(local, wanted instanceof Types.TimestampNanoType);
    return new StoredValues(
        type,
        (data, cell, out) -> {
          int at = Cells.payload(data, cell);
          int nanos = Bytes.readInt(data, at + Long.BYTES);
          long micros = micros(Bytes.readLongBig(data, at), type) + Math.floorDiv(nanos, 1000);
          add(calendar.instant(micros, calendar.dates()), Math.floorMod(nanos, 1000), type, out);
        });
  }

  /** Adds the cell of a time that lies so many milliseconds and nanoseconds after 1970. */
  public static void addMillisAndNanos(Buffer out, long millis, int nanos) {
    Cells.addTag(out, Long.BYTES + Integer.BYTES);
    out.addLongBig(millis);
    out.addInt(nanos);
  }

  /** Parquet's INT96, which does not say whether it is an instant. */
  public static StoredValues int96(Type wanted, WriterCalendar calendar) {
    Type type =
        type(
            wanted.equals(Types.TimestampType.withoutZone())
                || wanted.equals(Types.TimestampNanoType.withoutZone()),
            wanted instanceof Types.TimestampNanoType);
    return new StoredValues(
        type, (data, cell, out) -> addInt96(data, Cells.payload(data, cell), type, calendar, out));
  }

  private static Type type(boolean local, boolean nanos) {
    return Types.fromPrimitiveString("timestamp" + (local ? "" : "tz") + (nanos ? "_ns" : ""));
  }

  private static long micros(long millis, Type type) throws Conversion.Misfit {
    if (millis > Long.MAX_VALUE / 1000 || millis < Long.MIN_VALUE / 1000) {
      throw Conversion.Misfit.of(Instant.ofEpochMilli(millis).toString(), type);
    }
    return millis * 1000;
  }

  private static void addInt96(byte[] data, int at, Type type, WriterCalendar calendar, Buffer out)
      throws Conversion.Misfit {
    long nanos = Bytes.readLong(data, at);
    int julianDay = Bytes.readInt(data, at + Long.BYTES);
    long days = julianDay - JULIAN_DAY_OF_1970;
    // For its very last years Spark overflows into a negative day. Overflowing again undoes that.
    long micros = days * MICROS_PER_DAY + Math.floorDiv(nanos, 1000);
    if (Math.abs((double) nanos) >= 1000.0 * MICROS_PER_DAY
        || Math.abs((long) julianDay) > Long.MAX_VALUE / MICROS_PER_DAY) {
      throw Conversion.Misfit.of("Julian day " + julianDay + " and " + nanos + " nanos", type);
    }
    add(calendar.instant(micros, calendar.int96()), Math.floorMod(nanos, 1000), type, out);
  }

  private static void add(long micros, int nanos, Type type, Buffer out) throws Conversion.Misfit {
    if (type instanceof Types.TimestampType && nanos == 0) {
      Cells.addNumber(out, micros);
    } else if (type instanceof Types.TimestampNanoType
        && Math.abs((double) micros) < Long.MAX_VALUE / 1000.0 - 2) {
      Cells.addNumber(out, micros * 1000 + nanos);
    } else {
      String shown = DateTimeUtil.timestampFromMicros(micros).plusNanos(nanos).toString();
      throw type instanceof Types.TimestampType
          ? new Conversion.Misfit(
              shown,
              "is finer than the microseconds that %s holds. Load into a %s_ns column, which needs --format-version 3"
                  .formatted(type, type))
          : Conversion.Misfit.of(shown, type);
    }
  }
}
