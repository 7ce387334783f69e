package dev.sluice.flink.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.Utf8;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.row.Storage;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Writes Flink's rows as {@link Cells}. Flink does not hold a value to its declared type, so each
 * is checked.
 */
public final class RowCells {
  private final List<NestedField> columns;
  private final RowData.FieldGetter[] getters;
  private final Writer[] writers;

  /** Throws {@link ArithmeticException} for a value that its type does not hold. */
  private interface Writer {
    void add(Object value, Buffer out);
  }

  /** The schema is the one that {@link FlinkTypes} gives for the type. */
  public RowCells(RowType type, Schema schema) {
    this.columns = schema.columns();
    this.getters = getters(type);
    this.writers = writers(type, columns);
  }

  // The getters of a type that is NOT NULL would not look for one.
  private static RowData.FieldGetter[] getters(RowType type) {
    return IntStream.range(0, type.getFieldCount())
        .mapToObj(field -> RowData.createFieldGetter(type.getTypeAt(field).copy(true), field))
        .toArray(RowData.FieldGetter[]::new);
  }

  private static Writer[] writers(RowType type, List<NestedField> fields) {
    return IntStream.range(0, fields.size())
        .mapToObj(field -> writer(type.getTypeAt(field), fields.get(field).type()))
        .toArray(Writer[]::new);
  }

  /**
   * Replaces the buffer's contents. Any column may be NULL, as all but the key are in some deletes.
   */
  public void encode(RowData row, Buffer out) {
    if (row.getArity() != writers.length) {
      throw new SluiceException(
          ErrorCode.BAD_ROW,
          "it has %d fields, and its type has %d. Give the sink the rows' type"
              .formatted(row.getArity(), writers.length));
    }
    out.clear();
    for (int column = 0; column < writers.length; column++) {
      try {
        add(getters[column].getFieldOrNull(row), writers[column], true, out);
      } catch (ArithmeticException | ClassCastException e) {
        throw new SluiceException(
            ErrorCode.BAD_ROW,
            "its value for %s is not exactly a %s (%s). Mend the value, or the type"
                .formatted(
                    ValueText.quote(columns.get(column).name()),
                    columns.get(column).type(),
                    e.getMessage()),
            e);
      }
    }
  }

  private static void add(@Nullable Object value, Writer writer, boolean optional, Buffer out) {
    if (value != null) {
      writer.add(value, out);
    } else if (optional) {
      Cells.addNull(out);
    } else {
      throw new ArithmeticException("a NULL where there must be none");
    }
  }

  private static Writer writer(LogicalType flink, Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, DATE ->
          (value, out) -> Cells.addNumber(out, ((Number) value).longValue());
      case TIME -> (value, out) -> Cells.addNumber(out, time((Integer) value));
      case STRING -> RowCells::addText;
      case DECIMAL -> decimal((Types.DecimalType) type);
      case TIMESTAMP, TIMESTAMP_NANO ->
          (value, out) ->
              Records.add(out, type, ((TimestampData) value).toInstant().atOffset(ZoneOffset.UTC));
      case STRUCT -> struct((RowType) flink, type.asStructType().fields());
      case LIST -> list(flink.getChildren().get(0), type.asListType().fields().get(0));
      case VARIANT -> RowCells::addVariant;
      case MAP -> map(flink, type.asMapType().fields());
      default -> (value, out) -> Records.add(out, type, value);
    };
  }

  private static long time(int millis) {
    if (millis < 0 || millis >= TimeUnit.DAYS.toMillis(1)) {
      throw new ArithmeticException("not a time of day");
    }
    return millis * 1000L;
  }

  private static void addText(Object value, Buffer out) {
    // Flink would turn half of a surrogate pair into a question mark.
    if (value instanceof BinaryStringData text && text.getBinarySection() == null) {
      Records.add(out, Types.StringType.get(), text.getJavaObject());
      return;
    }
    byte[] bytes = ((StringData) value).toBytes();
    Cells.addBytes(out, bytes);
    if (!Utf8.isValid(out.array(), out.size() - bytes.length, out.size())) {
      throw new ArithmeticException("not UTF-8");
    }
  }

  /** Flink has Parquet's encoding of variants, as Iceberg does. */
  private static void addVariant(Object value, Buffer out) {
    int cell = Cells.open(out);
    Cells.addBytes(out, ((BinaryVariant) value).getMetadata());
    Cells.addBytes(out, ((BinaryVariant) value).getValue());
    Cells.close(out, cell);
  }

  private static Writer decimal(Types.DecimalType type) {
    long limit =
        Storage.of(type).isNumber() ? BigInteger.TEN.pow(type.precision()).longValueExact() : 0;
    return (value, out) -> {
      DecimalData decimal = (DecimalData) value;
      if (decimal.isCompact()
          && decimal.scale() == type.scale()
          && decimal.toUnscaledLong() < limit
          && decimal.toUnscaledLong() > -limit) {
        Cells.addNumber(out, decimal.toUnscaledLong());
      } else {
        Records.add(out, type, decimal.toBigDecimal());
      }
    };
  }

  private static Writer struct(RowType type, List<NestedField> fields) {
    RowData.FieldGetter[] getters = getters(type);
    Writer[] writers = writers(type, fields);
    return (value, out) -> {
      int cell = Cells.open(out);
      for (int field = 0; field < writers.length; field++) {
        add(
            getters[field].getFieldOrNull((RowData) value),
            writers[field],
            fields.get(field).isOptional(),
            out);
      }
      Cells.close(out, cell);
    };
  }

  /** The elements of an array, or the keys or the values of a map. */
  private record Elements(ArrayData.ElementGetter getter, Writer writer, boolean optional) {
    Elements(LogicalType flink, NestedField field) {
      this(
          ArrayData.createElementGetter(flink.copy(true)),
          RowCells.writer(flink, field.type()),
          field.isOptional());
    }

    void add(ArrayData array, int position, Buffer out) {
      RowCells.add(getter.getElementOrNull(array, position), writer, optional, out);
    }
  }

  private static Writer list(LogicalType element, NestedField field) {
    Elements elements = new Elements(element, field);
    return (value, out) -> {
      ArrayData array = (ArrayData) value;
      int cell = Cells.open(out);
      for (int position = 0; position < array.size(); position++) {
        elements.add(array, position, out);
      }
      Cells.close(out, cell);
    };
  }

  private static Writer map(LogicalType flink, List<NestedField> parts) {
    Elements keys = new Elements(flink.getChildren().get(0), parts.get(0));
    Elements values = new Elements(FlinkTypes.valueOf(flink), parts.get(1));
    return (value, out) -> {
      ArrayData keyArray = ((MapData) value).keyArray();
      ArrayData valueArray = ((MapData) value).valueArray();
      int cell = Cells.open(out);
      for (int position = 0; position < keyArray.size(); position++) {
        keys.add(keyArray, position, out);
        values.add(valueArray, position, out);
      }
      Cells.close(out, cell);
    };
  }
}
