package dev.sluice.internal.text;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Timestamps. One with an offset does not fit a type without a zone; one without fits a type with a
 * zone only if the user has named the zone, and the time happened there exactly once.
 */
final class TimestampParser implements ValueParser {
  private final boolean instant;
  private final long nanosPerUnit;
  private final @Nullable ZoneId zone;

  TimestampParser(Type type, @Nullable ZoneId zone) {
    this.instant = hasZone(type);
    this.nanosPerUnit = type instanceof Types.TimestampNanoType ? 1 : 1000;
    this.zone = zone;
  }

  static boolean hasZone(Type type) {
    return type.equals(Types.TimestampType.withZone())
        || type.equals(Types.TimestampNanoType.withZone());
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    int end = from + IsoTime.DATE_LENGTH;
    long days = end > to ? IsoTime.INVALID : IsoTime.days(text, from);
    long nanos = 0;
    if (end < to) {
      int time = end + 1;
      end = IsoTime.endOfTime(text, time, to);
      boolean separated = text[time - 1] == ' ' || text[time - 1] == 'T';
      nanos = separated ? IsoTime.nanosOfDay(text, time, end) : IsoTime.INVALID;
    }
    if (days == IsoTime.INVALID || nanos == IsoTime.INVALID || nanos % nanosPerUnit != 0) {
      return false;
    }
    long local = days * 86_400 + nanos / IsoTime.NANOS_PER_SECOND;
    long offset = offset(text, end, to, local);
    return offset != IsoTime.INVALID && add(row, local - offset, nanos % IsoTime.NANOS_PER_SECOND);
  }

  private long offset(byte[] text, int from, int to, long localSeconds) {
    if (from < to) {
      return instant ? IsoTime.offsetSeconds(text, from, to) : IsoTime.INVALID;
    } else if (!instant) {
      return 0;
    } else if (zone == null) {
      return IsoTime.INVALID;
    }
    List<ZoneOffset> offsets =
        zone.getRules()
            .getValidOffsets(LocalDateTime.ofEpochSecond(localSeconds, 0, ZoneOffset.UTC));
    return offsets.size() == 1 ? offsets.get(0).getTotalSeconds() : IsoTime.INVALID;
  }

  private boolean add(Buffer row, long seconds, long nanos) {
    long unitsPerSecond = IsoTime.NANOS_PER_SECOND / nanosPerUnit;
    // Counting back from the next second keeps the earliest nanosecond timestamps in range.
    long borrow = seconds < 0 ? 1 : 0;
    try {
      long whole = Math.multiplyExact(seconds + borrow, unitsPerSecond);
      Cells.addNumber(row, Math.addExact(whole, nanos / nanosPerUnit - borrow * unitsPerSecond));
      return true;
    } catch (ArithmeticException outOfRange) {
      return false;
    }
  }
}
