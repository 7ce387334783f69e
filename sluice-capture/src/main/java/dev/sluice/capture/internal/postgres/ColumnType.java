package dev.sluice.capture.internal.postgres;

import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A column's type, with its domains resolved.
 *
 * @param schema where the type is, and so its operators
 * @param name of the elements, if it is a list
 * @param modifier such as a length, as the catalog encodes it
 * @param list whether it is an array of one dimension, with commas between its elements
 * @param labels if it is an enum, the transaction that gave each label its name
 * @param layout changes with any enum or composite type inside it
 */
public record ColumnType(
    String schema,
    String name,
    int modifier,
    boolean list,
    Map<String, Long> labels,
    String layout) {
  private static final int MOST_DIGITS = 38;

  /** Iceberg has no keys that are floats or lists, so those are text. */
  Type inLake(boolean inKey, int elementId) {
    Type scalar = scalar();
    if (inKey
        && (list || scalar instanceof Types.FloatType || scalar instanceof Types.DoubleType)) {
      return Types.StringType.get();
    }
    return list ? Types.ListType.ofOptional(elementId, scalar) : scalar;
  }

  private String builtIn() {
    return schema.equals("pg_catalog") ? name : "";
  }

  private Type scalar() {
    return switch (builtIn()) {
      case "bool" -> Types.BooleanType.get();
      case "int2", "int4" -> Types.IntegerType.get();
      case "int8", "oid" -> Types.LongType.get();
      case "float4" -> Types.FloatType.get();
      case "float8" -> Types.DoubleType.get();
      case "numeric" -> decimal();
      case "uuid" -> Types.UUIDType.get();
      case "bytea" -> Types.BinaryType.get();
      case "date" -> Types.DateType.get();
      case "time" -> Types.TimeType.get();
      case "timestamp" -> Types.TimestampType.withoutZone();
      case "timestamptz" -> Types.TimestampType.withZone();
      default -> Types.StringType.get();
    };
  }

  // Less four, the modifier is the precision above a scale whose eleventh bit is its sign.
  private Type decimal() {
    int precision = (modifier - 4) >> 16;
    int scale = (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;
    int digits = scale < 0 ? precision - scale : Math.max(precision, scale);
    return modifier < 0 || digits > MOST_DIGITS
        ? Types.StringType.get()
        : Types.DecimalType.of(digits, Math.max(scale, 0));
  }

  /** Whether stored values that were of the earlier type, and were not rewritten, read the same. */
  boolean readsAs(ColumnType earlier) {
    Set<String> texts = Set.of("text", "varchar");
    boolean same =
        (schema.equals(earlier.schema) && name.equals(earlier.name))
            || (texts.contains(builtIn()) && texts.contains(earlier.builtIn()));
    return same
        && list == earlier.list
        && scalar().typeId() == earlier.scalar().typeId()
        && layout.equals(earlier.layout)
        && labels.entrySet().containsAll(earlier.labels.entrySet());
  }
}
