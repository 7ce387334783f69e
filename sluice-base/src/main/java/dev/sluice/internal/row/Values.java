package dev.sluice.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Converts between cells and the objects that Iceberg uses inside: days for a date, microseconds
 * for a timestamp, a {@link ByteBuffer} for bytes. For everything that is not done once per cell.
 */
public final class Values {
  private Values() {}

  public static void add(Buffer row, Type type, @Nullable Object value) {
    if (value == null) {
      Cells.addNull(row);
    } else if (value instanceof BigDecimal decimal) {
      addDecimal(row, (Types.DecimalType) type, decimal);
    } else if (value instanceof Float number) {
      Cells.addNumber(row, Float.floatToIntBits(number));
    } else if (value instanceof Double number) {
      Cells.addNumber(row, Double.doubleToLongBits(number));
    } else if (value instanceof Number number) {
      Cells.addNumber(row, number.longValue());
    } else if (value instanceof Boolean truth) {
      Cells.addNumber(row, truth ? 1 : 0);
    } else if (value instanceof CharSequence text) {
      Cells.addBytes(row, text.toString().getBytes(UTF_8));
    } else if (value instanceof UUID uuid) {
      Cells.addBytes(row, UUIDUtil.convert(uuid));
    } else {
      Cells.addBytes(row, ByteBuffers.toByteArray((ByteBuffer) value));
    }
  }

  private static void addDecimal(Buffer row, Types.DecimalType type, BigDecimal value) {
    if (Storage.of(type).isNumber()) {
      Cells.addNumber(row, value.scaleByPowerOfTen(type.scale()).longValueExact());
      return;
    }
    BigInteger unscaled = value.setScale(type.scale()).unscaledValue();
    byte[] shortest = unscaled.toByteArray();
    byte[] fixed =
        new byte[Math.max(shortest.length, TypeUtil.decimalRequiredBytes(type.precision()))];
    Arrays.fill(fixed, (byte) (unscaled.signum() < 0 ? -1 : 0));
    System.arraycopy(shortest, 0, fixed, fixed.length - shortest.length, shortest.length);
    Cells.addBytes(row, fixed);
  }

  public static @Nullable Object read(Type type, byte[] data, int cell) {
    if (Cells.isNull(data, cell)) {
      return null;
    }
    if (Storage.of(type).isNumber()) {
      return ofNumber(type, Cells.number(data, cell));
    }
    byte[] bytes = Arrays.copyOfRange(data, Cells.payload(data, cell), Cells.end(data, cell));
    return switch (type.typeId()) {
      case STRING -> new String(bytes, UTF_8);
      case UUID -> UUIDUtil.convert(bytes);
      case DECIMAL -> new BigDecimal(new BigInteger(bytes), ((Types.DecimalType) type).scale());
      default -> ByteBuffer.wrap(bytes);
    };
  }

  private static Object ofNumber(Type type, long number) {
    return switch (type.typeId()) {
      case BOOLEAN -> number != 0;
      case INTEGER, DATE -> (int) number;
      case FLOAT -> Float.intBitsToFloat((int) number);
      case DOUBLE -> Double.longBitsToDouble(number);
      case DECIMAL -> BigDecimal.valueOf(number, ((Types.DecimalType) type).scale());
      default -> number;
    };
  }
}
