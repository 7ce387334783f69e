package dev.sluice.internal.formats.parquet;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Cells;
import java.time.Instant;
import java.util.Locale;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.jspecify.annotations.Nullable;

/** Parquet's times and timestamps, in each of their units. */
final class StoredTimes {
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private StoredTimes() {}

  static StoredValues times(TimeUnit unit) {
    long nanosPerUnit =
        switch (unit) {
          case MILLIS -> 1_000_000;
          case MICROS -> 1000;
          case NANOS -> 1;
        };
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

  /** INT96 has no annotation. */
  static StoredValues timestamps(
      @Nullable TimestampLogicalTypeAnnotation stored, Type wanted, WriterCalendar calendar) {
    boolean nanos =
        wanted instanceof Types.TimestampNanoType
            || (stored != null
                && stored.getUnit() == TimeUnit.NANOS
                && !(wanted instanceof Types.TimestampType));
    boolean local =
        stored == null
            ? wanted.equals(Types.TimestampType.withoutZone())
                || wanted.equals(Types.TimestampNanoType.withoutZone())
            : !stored.isAdjustedToUTC();
    Type type = Types.fromPrimitiveString("timestamp" + (local ? "" : "tz") + (nanos ? "_ns" : ""));
    if (stored == null) {
      return new StoredValues(
          type,
          (data, cell, out) -> addInt96(data, Cells.payload(data, cell), type, calendar, out));
    }
    // No writer with the legacy calendar writes local timestamps, or nanoseconds, with it.
    WriterCalendar.Era era = local ? WriterCalendar.Era.PROLEPTIC : calendar.dates();
    return new StoredValues(
        type,
        (data, cell, out) -> {
          long count = Cells.number(data, cell);
          switch (stored.getUnit()) {
            case MILLIS -> {
              if (count > Long.MAX_VALUE / 1000 || count < Long.MIN_VALUE / 1000) {
                throw Conversion.Misfit.of(Instant.ofEpochMilli(count).toString(), type);
              }
              add(calendar.instant(count * 1000, era), 0, type, out);
            }
            case MICROS -> add(calendar.instant(count, era), 0, type, out);
            case NANOS -> {
              if (nanos) {
                Cells.addNumber(out, count);
              } else {
                add(Math.floorDiv(count, 1000), Math.floorMod(count, 1000), type, out);
              }
            }
          }
        });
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
