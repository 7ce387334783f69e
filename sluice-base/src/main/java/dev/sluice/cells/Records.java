package dev.sluice.cells;

import dev.sluice.internal.row.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/**
 * Converts between cells and the values of Iceberg's generic records, nested ones included.
 *
 * <p>The payload of a nested value is more cells: a struct's fields, a list's elements, a map's
 * keys and values in turn, or a variant's metadata and value.
 */
public final class Records {
  private Records() {}

  /** Throws {@link ArithmeticException} for a value that its type cannot hold exactly. */
  public static void add(Buffer row, Type type, @Nullable Object value) {
    if (value == null || type.isPrimitiveType()) {
      Values.add(row, type, value == null ? null : internal(type, value));
      return;
    }
    Buffer inner = new Buffer(32);
    if (type.isStructType()) {
      addFields(inner, type.asStructType(), (StructLike) value);
    } else if (type.isListType()) {
      ((Collection<?>) value)
          .forEach(element -> add(inner, type.asListType().elementType(), element));
    } else if (type.isMapType()) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        add(inner, type.asMapType().keyType(), entry.getKey());
        add(inner, type.asMapType().valueType(), entry.getValue());
      }
    } else {
      addVariant(inner, (Variant) value);
    }
    Cells.addBytes(row, inner.array(), 0, inner.size());
  }

  /** Takes the struct's first values, one for each field. */
  public static void addFields(Buffer row, Types.StructType type, StructLike struct) {
    List<NestedField> fields = type.fields();
    for (int i = 0; i < fields.size(); i++) {
      add(row, fields.get(i).type(), struct.get(i, Object.class));
    }
  }

  private static void addVariant(Buffer row, Variant variant) {
    byte[] metadata = new byte[variant.metadata().sizeInBytes()];
    byte[] value = new byte[variant.value().sizeInBytes()];
    variant.metadata().writeTo(littleEndian(metadata), 0);
    variant.value().writeTo(littleEndian(value), 0);
    Cells.addBytes(row, metadata);
    Cells.addBytes(row, value);
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Object internal(Type type, Object value) {
    return switch (type.typeId()) {
      case BOOLEAN -> (Boolean) value;
      case INTEGER -> (Integer) value;
      case LONG -> value instanceof Integer narrow ? (Long) narrow.longValue() : (Long) value;
      case FLOAT -> (Float) value;
      case DOUBLE -> value instanceof Float narrow ? (Double) narrow.doubleValue() : (Double) value;
      case DECIMAL -> decimal((Types.DecimalType) type, (BigDecimal) value);
      case STRING -> wellFormed((CharSequence) value);
      case UUID -> value instanceof UUID uuid ? uuid : bytes(value, 16);
      case DATE -> Math.toIntExact(((LocalDate) value).toEpochDay());
      case TIME -> units(0, ((LocalTime) value).toNanoOfDay(), 1000);
      case TIMESTAMP -> sinceEpoch(value, 1000);
      case TIMESTAMP_NANO -> sinceEpoch(value, 1);
      case FIXED -> bytes(value, ((Types.FixedType) type).length());
      case BINARY, GEOMETRY, GEOGRAPHY -> bytes(value, -1);
      case UNKNOWN, STRUCT, LIST, MAP, VARIANT ->
          throw new ClassCastException("No value of " + type + " is a " + value.getClass());
    };
  }

  /** Encoding would turn half of a surrogate pair into a question mark. */
  private static CharSequence wellFormed(CharSequence text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && !(i + 1 < text.length()
              && Character.isSurrogatePair(text.charAt(i), text.charAt(++i)))) {
        throw new ArithmeticException("Half of a surrogate pair");
      }
    }
    return text;
  }

  private static BigDecimal decimal(Types.DecimalType type, BigDecimal value) {
    BigDecimal scaled = value.setScale(type.scale());
    if (scaled.precision() > type.precision()) {
      throw new ArithmeticException("Too many digits");
    }
    return scaled;
  }

  private static ByteBuffer bytes(Object value, int length) {
    ByteBuffer bytes = value instanceof byte[] array ? ByteBuffer.wrap(array) : (ByteBuffer) value;
    if (length >= 0 && bytes.remaining() != length) {
      throw new ArithmeticException("Not " + length + " bytes");
    }
    return bytes;
  }

  private static long sinceEpoch(Object value, int nanosPerUnit) {
    Instant instant;
    if (value instanceof OffsetDateTime zoned) {
      instant = zoned.toInstant();
    } else if (value instanceof LocalDate day) {
      instant = day.atStartOfDay().toInstant(ZoneOffset.UTC);
    } else {
      instant = ((LocalDateTime) value).toInstant(ZoneOffset.UTC);
    }
    return units(instant.getEpochSecond(), instant.getNano(), nanosPerUnit);
  }

  private static long units(long seconds, long nanos, int nanosPerUnit) {
    if (nanos % nanosPerUnit != 0) {
      throw new ArithmeticException("Finer than a microsecond");
    }
    long perSecond = 1_000_000_000L / nanosPerUnit;
    // Borrowing a second keeps the least value from overflowing on the way.
    int borrowed = seconds < 0 ? 1 : 0;
    return Math.addExact(
        Math.multiplyExact(seconds + borrowed, perSecond),
        nanos / nanosPerUnit - borrowed * perSecond);
  }

  public static @Nullable Object read(Type type, byte[] data, int cell) {
    if (Cells.isNull(data, cell)) {
      return null;
    } else if (type.isPrimitiveType()) {
      return GenericDataUtil.internalToGeneric(type, Values.read(type, data, cell));
    }
    int at = Cells.payload(data, cell);
    int end = Cells.end(data, cell);
    if (type.isStructType()) {
      Record struct = GenericRecord.create(type.asStructType());
      for (int i = 0; at < end; i++, at = Cells.end(data, at)) {
        struct.set(i, read(type.asStructType().fields().get(i).type(), data, at));
      }
      return struct;
    } else if (type.isListType()) {
      List<@Nullable Object> list = new ArrayList<>();
      for (; at < end; at = Cells.end(data, at)) {
        list.add(read(type.asListType().elementType(), data, at));
      }
      return list;
    } else if (type.isMapType()) {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      for (; at < end; at = Cells.end(data, Cells.end(data, at))) {
        map.put(
            read(type.asMapType().keyType(), data, at),
            read(type.asMapType().valueType(), data, Cells.end(data, at)));
      }
      return map;
    }
    VariantMetadata metadata = VariantMetadata.from(payload(data, at));
    return Variant.of(metadata, VariantValue.from(metadata, payload(data, Cells.end(data, at))));
  }

  private static ByteBuffer payload(byte[] data, int cell) {
    return littleEndian(Arrays.copyOfRange(data, Cells.payload(data, cell), Cells.end(data, cell)));
  }

  public static Record read(Types.StructType type, RowView row) {
    Record record = GenericRecord.create(type);
    for (int i = 0; i < row.columns(); i++) {
      record.set(i, read(type.fields().get(i).type(), row.data(i), row.cell(i)));
    }
    return record;
  }
}
