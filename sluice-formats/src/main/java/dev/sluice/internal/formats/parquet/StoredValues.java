package dev.sluice.internal.formats.parquet;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.row.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.EnumLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** What one primitive column of a file holds: an Iceberg type, and the way to its cells. */
record StoredValues(Type type, Conversion conversion) {
  private static final int MOST_DIGITS = 38;

  /**
   * @param wanted the table's type, which settles what the file leaves open: the precision of
   *     timestamps, and whether INT96 has a zone
   */
  static StoredValues of(PrimitiveType stored, Type wanted, WriterCalendar calendar) {
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    PrimitiveTypeName kind = stored.getPrimitiveTypeName();
    if (kind == PrimitiveTypeName.INT96 || meaning instanceof TimestampLogicalTypeAnnotation) {
      return StoredTimes.timestamps((TimestampLogicalTypeAnnotation) meaning, wanted, calendar);
    } else if (meaning instanceof TimeLogicalTypeAnnotation time) {
      return StoredTimes.times(time.getUnit());
    } else if (meaning instanceof DateLogicalTypeAnnotation) {
      return new StoredValues(
          Types.DateType.get(),
          (data, cell, out) -> Cells.addNumber(out, calendar.day(Cells.number(data, cell))));
    } else if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return decimals(
          decimal.getPrecision(),
          decimal.getScale(),
          kind == PrimitiveTypeName.INT32 || kind == PrimitiveTypeName.INT64);
    } else if (meaning instanceof IntLogicalTypeAnnotation whole
        && !whole.isSigned()
        && whole.getBitWidth() >= Integer.SIZE) {
      return unsigned(whole.getBitWidth());
    } else if (meaning instanceof StringLogicalTypeAnnotation
        || meaning instanceof EnumLogicalTypeAnnotation
        || meaning instanceof JsonLogicalTypeAnnotation) {
      return new StoredValues(Types.StringType.get(), Casts.TEXT);
    } else if (meaning instanceof Float16LogicalTypeAnnotation) {
      return new StoredValues(Types.FloatType.get(), StoredValues::addHalf);
    }
    return new StoredValues(
        switch (kind) {
          case BOOLEAN -> Types.BooleanType.get();
          case INT32 -> Types.IntegerType.get();
          case INT64 -> Types.LongType.get();
          case FLOAT -> Types.FloatType.get();
          case DOUBLE -> Types.DoubleType.get();
          case FIXED_LEN_BYTE_ARRAY ->
              meaning instanceof UUIDLogicalTypeAnnotation
                  ? Types.UUIDType.get()
                  : Types.FixedType.ofLength(stored.getTypeLength());
          case BINARY, INT96 -> Types.BinaryType.get();
        },
        Conversion.COPY);
  }

  /** Whether the writer saw only NULL, and so knew no type. */
  static boolean hasNoType(PrimitiveType stored) {
    return stored.getLogicalTypeAnnotation() instanceof UnknownLogicalTypeAnnotation;
  }

  private static StoredValues unsigned(int bits) {
    if (bits == Integer.SIZE) {
      return new StoredValues(
          Types.LongType.get(),
          (data, cell, out) -> Cells.addNumber(out, Cells.number(data, cell) & 0xFFFFFFFFL));
    }
    Type type = Types.DecimalType.of(20, 0);
    return new StoredValues(
        type,
        (data, cell, out) ->
            Values.add(out, type, new BigDecimal(Long.toUnsignedString(Cells.number(data, cell)))));
  }

  /** Those that are too wide for Iceberg are text. */
  private static StoredValues decimals(int precision, int scale, boolean numbers) {
    if (precision > MOST_DIGITS) {
      return new StoredValues(
          Types.StringType.get(),
          (data, cell, out) ->
              Values.add(
                  out,
                  Types.StringType.get(),
                  decimal(data, cell, precision, scale).toPlainString()));
    }
    Type type = Types.DecimalType.of(precision, scale);
    long limit = precision > 18 ? 0 : BigInteger.TEN.pow(precision).longValueExact();
    return new StoredValues(
        type,
        (data, cell, out) -> {
          int from = Cells.payload(data, cell);
          int length = Cells.end(data, cell) - from;
          if (!numbers && (limit == 0 || length == 0 || length > Long.BYTES)) {
            Values.add(out, type, decimal(data, cell, precision, scale));
            return;
          }
          long unscaled =
              numbers ? Cells.number(data, cell) : Bytes.readLongBig(data, from) >> (-length << 3);
          if (unscaled <= -limit || unscaled >= limit) {
            throw Conversion.Misfit.of(BigDecimal.valueOf(unscaled, scale).toPlainString(), type);
          }
          Cells.addNumber(out, unscaled);
        });
  }

  private static BigDecimal decimal(byte[] data, int cell, int precision, int scale)
      throws Conversion.Misfit {
    int from = Cells.payload(data, cell);
    int length = Cells.end(data, cell) - from;
    BigDecimal value =
        length == 0 || length > 1 << 10
            ? null
            : new BigDecimal(new BigInteger(data, from, length), scale);
    if (value == null || value.precision() > precision || scale > 1 << 12) {
      throw new Conversion.Misfit(
          value == null ? Casts.hex(data, cell) : value.toString(),
          "does not fit the file's own decimal(%d, %d). Mend the value"
              .formatted(precision, scale));
    }
    return value;
  }

  private static void addHalf(byte[] data, int cell, Buffer out) {
    int bits = Bytes.readInt(data, Cells.payload(data, cell));
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    float size =
        exponent == 0
            ? Math.scalb((float) fraction, -24)
            : Math.scalb((float) (fraction | 0x400), exponent - 25);
    if (exponent == 0x1F) {
      size = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
    }
    Cells.addNumber(out, Float.floatToIntBits((bits & 0x8000) == 0 ? size : -size));
  }
}
