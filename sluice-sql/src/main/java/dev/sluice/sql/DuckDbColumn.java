package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.text.ValueText;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.UUID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/**
 * An Iceberg column as DuckDB holds it, with every value exact.
 *
 * @param sqlType as DuckDB itself prints it
 */
record DuckDbColumn(String name, String sqlType, Appending appending) {
  /** Appends a value of one of Iceberg's generic records. */
  interface Appending {
    void append(DuckDBAppender out, Object value) throws SQLException;
  }

  static DuckDbColumn of(NestedField field) {
    String name = field.name();
    return switch (field.type().typeId()) {
      case BOOLEAN, UNKNOWN ->
          new DuckDbColumn(name, "BOOLEAN", (out, value) -> out.append((boolean) value));
      case INTEGER -> new DuckDbColumn(name, "INTEGER", (out, value) -> out.append((int) value));
      case LONG -> new DuckDbColumn(name, "BIGINT", (out, value) -> out.append((long) value));
      case FLOAT -> new DuckDbColumn(name, "FLOAT", (out, value) -> out.append((float) value));
      case DOUBLE -> new DuckDbColumn(name, "DOUBLE", (out, value) -> out.append((double) value));
      case DECIMAL -> decimal(name, (Types.DecimalType) field.type());
      case DATE ->
          new DuckDbColumn(
              name,
              "DATE",
              (out, value) -> out.appendEpochDays(DateTimeUtil.daysFromDate((LocalDate) value)));
      case TIME ->
          new DuckDbColumn(
              name,
              "TIME",
              (out, value) -> out.appendDayMicros(DateTimeUtil.microsFromTime((LocalTime) value)));
      case TIMESTAMP -> timestamp(name, (Types.TimestampType) field.type());
      case TIMESTAMP_NANO -> nanoTimestamp(name);
      case STRING ->
          new DuckDbColumn(name, "VARCHAR", (out, value) -> out.append(value.toString()));
      case UUID -> new DuckDbColumn(name, "UUID", (out, value) -> out.append((UUID) value));
      case FIXED -> new DuckDbColumn(name, "BLOB", (out, value) -> out.append((byte[]) value));
      case BINARY, GEOMETRY, GEOGRAPHY ->
          new DuckDbColumn(
              name,
              "BLOB",
              (out, value) -> out.append(ByteBuffers.toByteArray((ByteBuffer) value)));
      case STRUCT, LIST, MAP, VARIANT ->
          throw unsupported(field, "only flat columns can be delivered");
    };
  }

  private static DuckDbColumn decimal(String name, Types.DecimalType type) {
    return new DuckDbColumn(
        name,
        "DECIMAL(" + type.precision() + "," + type.scale() + ")",
        (out, value) -> out.append((BigDecimal) value));
  }

  private static DuckDbColumn timestamp(String name, Types.TimestampType type) {
    return type.shouldAdjustToUTC()
        ? new DuckDbColumn(
            name,
            "TIMESTAMP WITH TIME ZONE",
            (out, value) ->
                out.appendEpochMicros(DateTimeUtil.microsFromTimestamptz((OffsetDateTime) value)))
        : new DuckDbColumn(
            name,
            "TIMESTAMP",
            (out, value) ->
                out.appendEpochMicros(DateTimeUtil.microsFromTimestamp((LocalDateTime) value)));
  }

  /** An instant arrives as its time in UTC: DuckDB's TIMESTAMPTZ would cut it to microseconds. */
  private static DuckDbColumn nanoTimestamp(String name) {
    return new DuckDbColumn(
        name,
        "TIMESTAMP_NS",
        (out, value) ->
            out.appendEpochNanos(
                value instanceof OffsetDateTime instant
                    ? DateTimeUtil.nanosFromTimestamptz(instant)
                    : DateTimeUtil.nanosFromTimestamp((LocalDateTime) value)));
  }

  private static SluiceException unsupported(NestedField field, String why) {
    return new SluiceException(
        ErrorCode.UNSUPPORTED,
        "The column %s is a %s, and %s. Deliver a table without it."
            .formatted(ValueText.quote(field.name()), field.type(), why));
  }

  void append(DuckDBAppender out, @Nullable Object value) throws SQLException {
    if (value == null) {
      out.appendNull();
    } else {
      appending.append(out, value);
    }
  }
}
