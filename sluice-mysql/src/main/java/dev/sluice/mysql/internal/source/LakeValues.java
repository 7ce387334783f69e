package dev.sluice.mysql.internal.source;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.SqlType;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Locale;
import org.apache.iceberg.types.Type;

/** Turns what {@link ColumnReader} gives into the values of Iceberg's generic records. */
final class LakeValues {
  private LakeValues() {}

  /** Stands for a value that no type would hold exactly. The cause ends with the cure. */
  record Unreadable(String cause) {}

  static Object convert(Column column, Type type, Object value) {
    if (value instanceof Unreadable bad) {
      throw new SluiceException(
          ErrorCode.BAD_ROW, "column " + ValueText.quote(column.name()) + ": " + bad.cause());
    }
    return switch (type.typeId()) {
      case BOOLEAN -> (Long) value != 0;
      case INTEGER -> Math.toIntExact((Long) value);
      case DOUBLE -> ((Number) value).doubleValue();
      case BINARY -> ByteBuffer.wrap((byte[]) value);
      case STRING -> text(column.type(), value);
      case DATE -> onCalendar(column, (DateParts) value).toLocalDate();
      case TIMESTAMP ->
          column.type().family() == SqlType.Family.TIMESTAMP
              ? onCalendar(column, (DateParts) value).atOffset(ZoneOffset.UTC)
              : onCalendar(column, (DateParts) value);
      case TIME -> timeOfDay(column, (Duration) value);
      default -> value;
    };
  }

  private static String text(SqlType type, Object value) {
    if (value instanceof DateParts parts) {
      return type.family() == SqlType.Family.DATE ? parts.date() : parts.text(type.number(0));
    }
    return value instanceof Duration time ? timeText(time, type.number(0)) : ValueText.of(value);
  }

  static String timeText(Duration time, int digits) {
    Duration size = time.abs();
    String whole =
        String.format(
            Locale.ROOT,
            "%s%02d:%02d:%02d",
            time.isNegative() ? "-" : "",
            size.toHours(),
            size.toMinutesPart(),
            size.toSecondsPart());
    return digits == 0
        ? whole
        : whole + String.format(Locale.ROOT, ".%09d", size.toNanosPart()).substring(0, digits + 1);
  }

  private static LocalDateTime onCalendar(Column column, DateParts parts) {
    try {
      return parts.toLocal();
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          text(column.type(), parts)
              + " is on no calendar"
              + (parts.equals(DateParts.ZERO)
                  ? ". To store zero dates as NULL, add ?zero-dates=null to the URI"
                  : ""),
          e);
    }
  }

  private static LocalTime timeOfDay(Column column, Duration time) {
    if (time.isNegative() || time.toDays() > 0) {
      throw new IllegalArgumentException(text(column.type(), time) + " is no time of day");
    }
    return LocalTime.ofNanoOfDay(time.toNanos());
  }
}
