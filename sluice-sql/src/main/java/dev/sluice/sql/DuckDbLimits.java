package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Utf8;
import dev.sluice.cells.ValueText;
import dev.sluice.deliver.ColumnMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds the values that DuckDB's appender would take, and then not give back as they were. */
final class DuckDbLimits {
  // The largest number of each type, and its negative, stand for the infinities.
  private static final long FIRST_DAY = -Integer.MAX_VALUE + 1L;
  private static final long FIRST_MICROSECOND = -9_223_372_022_400_000_000L;
  private static final long FIRST_NANOSECOND = -9_223_286_400_000_000_000L;

  private DuckDbLimits() {}

  /** What is wrong with the value or with a part of it, or null if it can be stored. */
  static @Nullable String problem(Type type, byte[] data, int cell) {
    if (Cells.isNull(data, cell)) {
      return null;
    }
    return switch (type.typeId()) {
      case DATE -> outside(Cells.number(data, cell), FIRST_DAY, Integer.MAX_VALUE);
      case TIMESTAMP -> outside(Cells.number(data, cell), FIRST_MICROSECOND, Long.MAX_VALUE);
      case TIMESTAMP_NANO -> outside(Cells.number(data, cell), FIRST_NANOSECOND, Long.MAX_VALUE);
      case STRING ->
          Utf8.isValid(data, Cells.payload(data, cell), Cells.end(data, cell))
              ? null
              : "is not valid UTF-8";
      case LIST, MAP, STRUCT -> problemInside(type, data, cell);
      default -> null;
    };
  }

  /** Whether any value of the type can have a {@link #problem}. */
  static boolean limits(Type type) {
    return switch (type.typeId()) {
      case DATE, TIMESTAMP, TIMESTAMP_NANO, STRING, LIST, MAP, STRUCT -> true;
      case BOOLEAN,
          INTEGER,
          LONG,
          FLOAT,
          DOUBLE,
          DECIMAL,
          TIME,
          UUID,
          FIXED,
          BINARY,
          GEOMETRY,
          GEOGRAPHY,
          VARIANT,
          UNKNOWN ->
          false;
    };
  }

  private static @Nullable String outside(long value, long first, long infinity) {
    return value < first || value == infinity
        ? "is outside the range of DuckDB's dates and times"
        : null;
  }

  private static @Nullable String problemInside(Type type, byte[] data, int cell) {
    List<NestedField> fields = type.asNestedType().fields();
    Set<Object> keys = new HashSet<>();
    int end = Cells.end(data, cell);
    for (int at = Cells.payload(data, cell), i = 0; at < end; at = Cells.end(data, at), i++) {
      Type part = fields.get(i % fields.size()).type();
      String problem = problem(part, data, at);
      if (problem != null) {
        return problem;
      } else if (type.isMapType()
          && i % 2 == 0
          && (Cells.isNull(data, at) || !keys.add(asCompared(part, data, at)))) {
        return "has map keys that are NULL, or that DuckDB takes for one";
      }
    }
    return null;
  }

  /** Objects that are equal if DuckDB finds the values so, as it does the two zeros. */
  private static Object asCompared(Type type, byte[] data, int cell) {
    int end = Cells.end(data, cell);
    if (!Cells.isNull(data, cell)) {
      if (type instanceof Types.FloatType) {
        return Float.intBitsToFloat((int) Cells.number(data, cell)) + 0.0f;
      } else if (type instanceof Types.DoubleType) {
        return Double.longBitsToDouble(Cells.number(data, cell)) + 0.0;
      } else if (type.isNestedType()) {
        List<NestedField> fields = type.asNestedType().fields();
        List<Object> parts = new ArrayList<>();
        for (int at = Cells.payload(data, cell); at < end; at = Cells.end(data, at)) {
          parts.add(asCompared(fields.get(parts.size() % fields.size()).type(), data, at));
        }
        return parts;
      }
    }
    return ByteBuffer.wrap(data, cell, end - cell);
  }

  /** Refuses a struct, or a row, that DuckDB cannot declare. */
  static void checkNames(Type type) {
    if (!type.isNestedType()) {
      return;
    } else if (type.asNestedType().fields().isEmpty()) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          "DuckDB has no type for a struct without fields. Drop it, or give it a field.");
    }
    Map<String, String> seen = new HashMap<>();
    for (NestedField field : type.asNestedType().fields()) {
      String twin = seen.put(ColumnMap.fold(field.name()), field.name());
      if (twin != null) {
        throw new SluiceException(
            ErrorCode.UNSUPPORTED,
            "The names %s and %s differ only in case, which DuckDB ignores. Rename one of them."
                .formatted(ValueText.quote(twin), ValueText.quote(field.name())));
      }
      checkNames(field.type());
    }
  }
}
