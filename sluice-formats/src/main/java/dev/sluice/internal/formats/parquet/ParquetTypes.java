package dev.sluice.internal.formats.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.formats.typed.StoredField;
import dev.sluice.internal.formats.typed.StoredTimes;
import dev.sluice.internal.formats.typed.StoredValues;
import dev.sluice.internal.formats.typed.WriterCalendar;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.ParquetField;
import dev.sluice.internal.row.Values;
import java.math.BigDecimal;
import java.time.temporal.ChronoUnit;
import java.util.List;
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

/** What Parquet's types hold. */
final class ParquetTypes {
  private ParquetTypes() {}

  /** The leaves are all of the file's primitive columns. */
  static StoredField field(
      ParquetField field, List<PrimitiveType> leaves, WriterCalendar calendar) {
    List<StoredField> parts =
        field.parts().stream().map(part -> field(part, leaves, calendar)).toList();
    return switch (field.kind()) {
      case VALUE -> leaf(field.name(), leaves.get(field.firstLeaf()), calendar);
      case ABSENT -> StoredField.untyped(field.name());
      case STRUCT -> StoredField.nested(field.name(), StoredField.Kind.STRUCT, parts);
      case LIST -> StoredField.nested(field.name(), StoredField.Kind.LIST, parts);
      case MAP -> StoredField.nested(field.name(), StoredField.Kind.MAP, parts);
    };
  }

  private static StoredField leaf(String name, PrimitiveType stored, WriterCalendar calendar) {
    return stored.getLogicalTypeAnnotation() instanceof UnknownLogicalTypeAnnotation
        ? StoredField.untyped(name)
        : StoredField.value(name, wanted -> values(stored, wanted, calendar));
  }

  private static StoredValues values(PrimitiveType stored, Type wanted, WriterCalendar calendar) {
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    PrimitiveTypeName kind = stored.getPrimitiveTypeName();
    if (kind == PrimitiveTypeName.INT96) {
      return StoredTimes.int96(wanted, calendar);
    } else if (meaning instanceof TimestampLogicalTypeAnnotation time) {
      // No writer with the legacy calendar writes local timestamps with it.
      return StoredTimes.timestamps(
          ChronoUnit.valueOf(time.getUnit().name()),
          !time.isAdjustedToUTC(),
          wanted,
          time.isAdjustedToUTC() ? calendar : WriterCalendar.PROLEPTIC);
    } else if (meaning instanceof TimeLogicalTypeAnnotation time) {
      return StoredTimes.times(ChronoUnit.valueOf(time.getUnit().name()));
    } else if (meaning instanceof DateLogicalTypeAnnotation) {
      return StoredValues.dates(calendar);
    } else if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return StoredValues.decimals(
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
      return StoredValues.strings();
    } else if (meaning instanceof Float16LogicalTypeAnnotation) {
      return new StoredValues(Types.FloatType.get(), ParquetTypes::addHalf);
    }
    return StoredValues.exact(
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
        });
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
