package dev.sluice.internal.row;

import dev.sluice.cells.Records;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** How a type's values are held, in cells and in Parquet alike. */
public enum Storage {
  /** The number 0 or 1. */
  BOOLEAN(true),
  INT32(true),
  INT64(true),
  /** The IEEE 754 bits, as a number. */
  FLOAT(true),
  DOUBLE(true),
  /** Bytes of one length. A decimal is big-endian two's complement. */
  FIXED(false),
  BINARY(false),
  /** More cells, as {@link Records} describes. */
  NESTED(false),
  /** Always NULL, and not written to files. */
  NONE(false);

  private final boolean number;

  Storage(boolean number) {
    this.number = number;
  }

  public boolean isNumber() {
    return number;
  }

  public static Storage of(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> BOOLEAN;
      case INTEGER, DATE -> INT32;
      case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> INT64;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case DECIMAL -> ofDecimal(((Types.DecimalType) type).precision());
      case UUID, FIXED -> FIXED;
      case STRING, BINARY, GEOMETRY, GEOGRAPHY -> BINARY;
      case UNKNOWN -> NONE;
      case STRUCT, LIST, MAP, VARIANT -> NESTED;
    };
  }

  public static Storage[] of(Schema schema) {
    return schema.columns().stream().map(column -> of(column.type())).toArray(Storage[]::new);
  }

  private static Storage ofDecimal(int precision) {
    if (precision <= 9) {
      return INT32;
    }
    return precision <= 18 ? INT64 : FIXED;
  }
}
