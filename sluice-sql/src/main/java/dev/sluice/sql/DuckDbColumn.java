package dev.sluice.sql;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/**
 * An Iceberg column as DuckDB holds it, with every value exact.
 *
 * @param position where it is in the window's rows
 */
record DuckDbColumn(NestedField field, int position) {
  private static final int SHORT_DIGITS = 4;
  private static final int INT_DIGITS = 9;

  static List<DuckDbColumn> of(Schema schema) {
    return IntStream.range(0, schema.columns().size())
        .mapToObj(i -> new DuckDbColumn(schema.columns().get(i), i))
        .toList();
  }

  String quoted() {
    return DuckDbConnection.quote(field.name());
  }

  /** Its name in the temporary table, where no name of the user's may clash with Sluice's. */
  String staged() {
    return "c" + position;
  }

  /** The value as keys compare it: text by its bytes, whatever collation the column was given. */
  String compared(String expression) {
    return field.type() instanceof Types.StringType
        ? "(" + expression + " COLLATE \"binary\")"
        : expression;
  }

  String sqlType() {
    return sqlType(field.type());
  }

  String definition() {
    return quoted() + " " + sqlType();
  }

  /**
   * Whether DuckDB's name for a type is that of this one. It quotes field names only if it must.
   */
  static boolean isType(String shown, Type type) {
    return shown.replace("\"", "").equals(sqlType(type).replace("\"", ""));
  }

  static String sqlType(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, UNKNOWN -> "BOOLEAN";
      case INTEGER -> "INTEGER";
      case LONG -> "BIGINT";
      case FLOAT -> "FLOAT";
      case DOUBLE -> "DOUBLE";
      case DECIMAL ->
          "DECIMAL("
              + ((Types.DecimalType) type).precision()
              + ","
              + ((Types.DecimalType) type).scale()
              + ")";
      case DATE -> "DATE";
      case TIME -> "TIME";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC()
              ? "TIMESTAMP WITH TIME ZONE"
              : "TIMESTAMP";
      // An instant arrives as its time in UTC: DuckDB's TIMESTAMPTZ would cut it to microseconds.
      case TIMESTAMP_NANO -> "TIMESTAMP_NS";
      case STRING, VARIANT -> "VARCHAR";
      case UUID -> "UUID";
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> "BLOB";
      case LIST -> sqlType(type.asListType().elementType()) + "[]";
      case MAP ->
          "MAP("
              + sqlType(type.asMapType().keyType())
              + ", "
              + sqlType(type.asMapType().valueType())
              + ")";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> DuckDbConnection.quote(field.name()) + " " + sqlType(field.type()))
              .collect(Collectors.joining(", ", "STRUCT(", ")"));
    };
  }

  void append(DuckDBAppender out, RowView row) throws SQLException {
    append(out, field.type(), row.data(position), row.cell(position));
  }

  private static void append(DuckDBAppender out, Type type, byte[] data, int cell)
      throws SQLException {
    if (Cells.isNull(data, cell)) {
      out.appendNull();
      return;
    }
    switch (type.typeId()) {
      case BOOLEAN, UNKNOWN -> out.append(Cells.number(data, cell) != 0);
      case INTEGER -> out.append((int) Cells.number(data, cell));
      case LONG -> out.append(Cells.number(data, cell));
      case FLOAT -> out.append(Float.intBitsToFloat((int) Cells.number(data, cell)));
      case DOUBLE -> out.append(Double.longBitsToDouble(Cells.number(data, cell)));
      case DATE -> out.appendEpochDays((int) Cells.number(data, cell));
      case TIME -> out.appendDayMicros(Cells.number(data, cell));
      case TIMESTAMP -> out.appendEpochMicros(Cells.number(data, cell));
      case TIMESTAMP_NANO -> out.appendEpochNanos(Cells.number(data, cell));
      case DECIMAL -> appendDecimal(out, (Types.DecimalType) type, data, cell);
      case VARIANT -> out.append((String) value(type, data, cell));
      case UUID -> out.append((UUID) value(type, data, cell));
      case STRING, FIXED, BINARY, GEOMETRY, GEOGRAPHY ->
          out.append(Arrays.copyOfRange(data, Cells.payload(data, cell), Cells.end(data, cell)));
      case LIST -> out.append((List<?>) value(type, data, cell));
      case MAP -> out.append((Map<?, ?>) value(type, data, cell));
      case STRUCT -> {
        out.beginStruct();
        int at = Cells.payload(data, cell);
        for (NestedField field : type.asStructType().fields()) {
          append(out, field.type(), data, at);
          at = Cells.end(data, at);
        }
        out.endStruct();
      }
    }
  }

  /** DuckDB holds a decimal in the narrowest integer that its precision allows. */
  private static void appendDecimal(
      DuckDBAppender out, Types.DecimalType type, byte[] data, int cell) throws SQLException {
    if (!Cells.isNumber(type)
        || Math.abs(Cells.number(data, cell)) >= Ascii.powerOfTen(type.precision())) {
      out.append((BigDecimal) value(type, data, cell));
    } else if (type.precision() <= SHORT_DIGITS) {
      out.appendDecimal((short) Cells.number(data, cell));
    } else if (type.precision() <= INT_DIGITS) {
      out.appendDecimal((int) Cells.number(data, cell));
    } else {
      out.appendDecimal(Cells.number(data, cell));
    }
  }

  private static @Nullable Object value(Type type, byte[] data, int cell) {
    return forAppender(type, Records.read(type, data, cell));
  }

  /** Inside a list or a map the appender takes objects, and a struct as a list of its values. */
  private static @Nullable Object forAppender(Type type, @Nullable Object value) {
    if (value instanceof Record struct) {
      return IntStream.range(0, struct.size())
          .mapToObj(i -> forAppender(type.asStructType().fields().get(i).type(), struct.get(i)))
          .toList();
    } else if (value instanceof List<?> list) {
      return list.stream()
          .map(element -> forAppender(type.asListType().elementType(), element))
          .toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
      map.forEach(
          (key, item) ->
              entries.put(
                  forAppender(type.asMapType().keyType(), key),
                  forAppender(type.asMapType().valueType(), item)));
      return entries;
    } else if (value instanceof ByteBuffer bytes) {
      return ByteBuffers.toByteArray(bytes);
    } else if (value instanceof OffsetDateTime instant && type instanceof Types.TimestampNanoType) {
      return instant.toLocalDateTime();
    }
    return value instanceof Variant variant ? ValueText.json(variant) : value;
  }
}
