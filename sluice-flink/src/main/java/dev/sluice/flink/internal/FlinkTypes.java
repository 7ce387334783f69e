package dev.sluice.flink.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Iceberg's types for Flink's. They are those that Iceberg's own connector chooses. */
public final class FlinkTypes {
  private static final int MICROS = 6;

  private int ids;

  private FlinkTypes() {}

  public static Schema schema(RowType row) {
    return TypeUtil.assignIncreasingFreshIds(new Schema(new FlinkTypes().struct(row).fields()));
  }

  private Types.StructType struct(RowType row) {
    return Types.StructType.of(
        row.getFields().stream()
            .map(
                field ->
                    NestedField.builder()
                        .withId(++ids)
                        .withName(field.getName())
                        .ofType(type(field.getType(), field.getName()))
                        .isOptional(field.getType().isNullable())
                        .build())
            .toList());
  }

  private Type type(LogicalType type, String column) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Types.BooleanType.get();
      case TINYINT, SMALLINT, INTEGER -> Types.IntegerType.get();
      case BIGINT -> Types.LongType.get();
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case DECIMAL ->
          Types.DecimalType.of(
              LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type));
      case CHAR, VARCHAR -> Types.StringType.get();
      case BINARY -> Types.FixedType.ofLength(LogicalTypeChecks.getLength(type));
      case VARBINARY -> Types.BinaryType.get();
      case DATE -> Types.DateType.get();
      case TIME_WITHOUT_TIME_ZONE -> Types.TimeType.get();
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          LogicalTypeChecks.getPrecision(type) > MICROS
              ? Types.TimestampNanoType.withoutZone()
              : Types.TimestampType.withoutZone();
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          LogicalTypeChecks.getPrecision(type) > MICROS
              ? Types.TimestampNanoType.withZone()
              : Types.TimestampType.withZone();
      case ARRAY -> list(type.getChildren().get(0), column);
      case MAP, MULTISET -> map(type.getChildren().get(0), valueOf(type), column);
      case VARIANT -> Types.VariantType.get();
      case ROW -> struct((RowType) type);
      default ->
          throw new SluiceException(
              ErrorCode.UNSUPPORTED,
              "The column %s has the type %s, which Sluice cannot store. Cast it to another."
                  .formatted(ValueText.quote(column), type.asSummaryString()));
    };
  }

  /** A multiset is a map of its elements to their counts. */
  static LogicalType valueOf(LogicalType map) {
    return map.is(LogicalTypeRoot.MAP) ? map.getChildren().get(1) : new IntType(false);
  }

  private Type list(LogicalType element, String column) {
    return element.isNullable()
        ? Types.ListType.ofOptional(++ids, type(element, column))
        : Types.ListType.ofRequired(++ids, type(element, column));
  }

  private Type map(LogicalType key, LogicalType value, String column) {
    int keyId = ++ids;
    return value.isNullable()
        ? Types.MapType.ofOptional(keyId, ++ids, type(key, column), type(value, column))
        : Types.MapType.ofRequired(keyId, ++ids, type(key, column), type(value, column));
  }
}
