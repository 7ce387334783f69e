package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A date, a time or a timestamp, as a count of units or as ISO text. */
final class TimeParser implements ValueParser {
  private static final ValueParser LONGS =
      ValueParsers.of(Types.LongType.get(), Spelling.PLAIN, null);
  private static final Pattern FINER_THAN_MICROS = Pattern.compile(":\\d\\d\\.\\d{6}0{0,2}[1-9]");
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

  private final String column;
  private final Type type;
  private final @Nullable TimeUnit unit;
  private final boolean clampsInfinity;
  private final ValueParser iso;
  private final boolean instant;
  private final Buffer scratch = new Buffer(0);

  /** The unit is that of a time or timestamp that is a number, if it is known. */
  TimeParser(String column, Type type, @Nullable TimeUnit unit, boolean clampsInfinity) {
    this.column = column;
    this.type = type;
    this.unit = unit;
    this.clampsInfinity = clampsInfinity;
    this.iso = ValueParsers.of(type, Spelling.ANY, null);
    this.instant =
        type.equals(Types.TimestampType.withZone())
            || type.equals(Types.TimestampNanoType.withZone());
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    if (text[from] == '"') {
      // Debezium ends even a local time with Z.
      int end = !instant && text[to - 2] == 'Z' ? to - 2 : to - 1;
      return end > from + 1
          && (iso.parse(text, from + 1, end, row)
              || parseUnusual(new String(text, from + 1, end - from - 1, UTF_8), row));
    }
    scratch.clear();
    return LONGS.parse(text, from, to, scratch) && addCount(Cells.number(scratch.array(), 0), row);
  }

  /** Infinity, or a year outside 1 to 9999. */
  private boolean parseUnusual(String written, Buffer row) {
    if (written.matches("(?i)[-+]?infinity")) {
      return addInfinite(!written.startsWith("-"), row);
    } else if (!(type instanceof Types.TimestampNanoType) && isFinerThanMicros(written)) {
      throw tooFine(written);
    } else if (type instanceof Types.TimeType) {
      return false;
    }
    try {
      if (type instanceof Types.DateType) {
        return addCount(LocalDate.parse(written).toEpochDay(), row);
      }
      Records.add(
          row, type, instant ? OffsetDateTime.parse(written) : LocalDateTime.parse(written));
      return true;
    } catch (DateTimeException | ArithmeticException e) {
      return false;
    }
  }

  private boolean addCount(long count, Buffer row) {
    boolean date = type instanceof Types.DateType;
    if (date
        ? count == (int) count && ConnectTypes.isInfiniteDate(count)
        : ConnectTypes.isInfiniteTimestamp(count)) {
      return addInfinite(count > 0, row);
    } else if (date) {
      return count == (int) count && add(count, row);
    } else if (unit == null) {
      throw JsonText.bad(
          "the column %s holds a number, and with no schema nothing tells its unit. Name it with --time-unit"
              .formatted(ValueText.quote(column)));
    }
    TimeUnit stored =
        type instanceof Types.TimestampNanoType ? TimeUnit.NANOSECONDS : TimeUnit.MICROSECONDS;
    long value = stored.convert(count, unit);
    if (unit == TimeUnit.NANOSECONDS && unit.convert(value, stored) != count) {
      throw tooFine(Long.toString(count));
    }
    boolean inRange = !(type instanceof Types.TimeType) || (value >= 0 && value < MICROS_PER_DAY);
    return inRange
        && unit.convert(value, stored) == count
        && value != Long.MAX_VALUE
        && value != Long.MIN_VALUE
        && add(value, row);
  }

  static boolean isFinerThanMicros(String time) {
    return FINER_THAN_MICROS.matcher(time).find();
  }

  private SluiceException tooFine(String value) {
    String wider =
        type instanceof Types.TimeType
            ? (unit == TimeUnit.NANOSECONDS ? "long" : "string")
            : (instant ? "timestamptz_ns" : "timestamp_ns");
    return JsonText.bad(
        "in the column %s, %s does not fit %s, which keeps microseconds. Ingest into a new table with --format-version 3 --schema '%s %s'"
            .formatted(
                ValueText.quote(column),
                ValueText.quote(value),
                type,
                ValueText.printable(column),
                wider));
  }

  private boolean addInfinite(boolean future, Buffer row) {
    if (!clampsInfinity) {
      throw JsonText.bad(
          "the column %s holds %sinfinity, which Iceberg cannot store. With --infinity clamp it is stored as the %s"
              .formatted(
                  ValueText.quote(column),
                  future ? "" : "minus ",
                  future ? "end of the year 9999" : "start of the year 1"));
    } else if (type instanceof Types.DateType) {
      return add(future ? LAST_DAY : FIRST_DAY, row);
    }
    return type instanceof Types.TimestampType
        && add(future ? (LAST_DAY + 1) * MICROS_PER_DAY - 1 : FIRST_DAY * MICROS_PER_DAY, row);
  }

  private static boolean add(long value, Buffer row) {
    Cells.addNumber(row, value);
    return true;
  }
}
