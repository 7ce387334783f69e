package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBTableFunctionBindInfo;
import org.duckdb.DuckDBWritableVector;

/**
 * How a primitive column's cells travel in the driver's vectors, which take only a few types. SQL
 * converts the others: times travel as counts, which no calendar can change, and bytes as text.
 */
final class DuckDbCarrier {
  private final Type type;
  private final DuckDBColumnType carrier;
  private final boolean isNumber;
  private final int scale;

  DuckDbCarrier(Type type) {
    this.type = type;
    this.isNumber = Cells.isNumber(type);
    this.scale = type instanceof Types.DecimalType decimal ? decimal.scale() : 0;
    this.carrier =
        switch (type.typeId()) {
          case BOOLEAN, UNKNOWN -> DuckDBColumnType.BOOLEAN;
          case INTEGER -> DuckDBColumnType.INTEGER;
          case LONG, DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> DuckDBColumnType.BIGINT;
          case FLOAT -> DuckDBColumnType.FLOAT;
          case DOUBLE -> DuckDBColumnType.DOUBLE;
          case DECIMAL -> DuckDBColumnType.DECIMAL;
          case STRING, UUID, FIXED, BINARY, GEOMETRY, GEOGRAPHY -> DuckDBColumnType.VARCHAR;
          case LIST, MAP, STRUCT, VARIANT ->
              throw new IllegalArgumentException("Not primitive: " + type);
        };
  }

  void declare(String name, DuckDBTableFunctionBindInfo result) throws SQLException {
    try (DuckDBLogicalType declared =
        type instanceof Types.DecimalType decimal
            ? DuckDBLogicalType.decimal(decimal.precision(), scale)
            : DuckDBLogicalType.of(carrier)) {
      result.addResultColumn(name, declared);
    }
  }

  /** The column's value, given an expression for what {@link #write} has written. */
  String restored(String value) {
    return switch (type.typeId()) {
      case DATE -> "DATE '1970-01-01' + %s::INTEGER".formatted(value);
      case TIME -> "TIME '00:00:00' + to_microseconds(%s)".formatted(value);
      case TIMESTAMP ->
          (((Types.TimestampType) type).shouldAdjustToUTC()
                  ? "make_timestamptz(%s)"
                  : "make_timestamp(%s)")
              .formatted(value);
      case TIMESTAMP_NANO -> "make_timestamp_ns(%s)".formatted(value);
      case UUID -> value + "::UUID";
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> "unhex(%s)".formatted(value);
      default -> value;
    };
  }

  /** Fills a vector with the cells that start at these places. */
  void write(byte[] data, int[] cells, DuckDBWritableVector out) {
    if (carrier == DuckDBColumnType.VARCHAR) {
      byte[][] texts = new byte[cells.length][];
      for (int row = 0; row < cells.length; row++) {
        if (!Cells.isNull(data, cells[row])) {
          texts[row] = text(data, cells[row]);
        }
      }
      out.setStringUtf8Batch(0, texts);
      return;
    }
    for (int row = 0; row < cells.length; row++) {
      if (Cells.isNull(data, cells[row])) {
        out.setNull(row);
      } else if (isNumber) {
        writeNumber(Cells.number(data, cells[row]), out, row);
      } else {
        out.setBigDecimal(row, (BigDecimal) Records.read(type, data, cells[row]));
      }
    }
  }

  private byte[] text(byte[] data, int cell) {
    int from = Cells.payload(data, cell);
    int end = Cells.end(data, cell);
    return type instanceof Types.StringType
        ? Arrays.copyOfRange(data, from, end)
        : HexFormat.of().formatHex(data, from, end).getBytes(UTF_8);
  }

  private void writeNumber(long number, DuckDBWritableVector out, int row) {
    switch (carrier) {
      case BOOLEAN -> out.setBoolean(row, number != 0);
      case INTEGER -> out.setInt(row, (int) number);
      case FLOAT -> out.setFloat(row, Float.intBitsToFloat((int) number));
      case DOUBLE -> out.setDouble(row, Double.longBitsToDouble(number));
      case DECIMAL -> out.setBigDecimal(row, BigDecimal.valueOf(number, scale));
      default -> out.setLong(row, number);
    }
  }

  /**
   * Adds the cell of a value that {@link DuckDbRows} has selected. It is no NULL, and no string.
   */
  void read(DuckDBReadableVector values, int row, Buffer out) {
    if (isNumber || carrier == DuckDBColumnType.BOOLEAN) {
      Cells.addNumber(out, readNumber(values, row));
    } else if (carrier == DuckDBColumnType.DECIMAL) {
      Records.add(out, type, values.getBigDecimal(row));

    } else {
      // A UUID's text is its bytes in hexadecimal too, but for the hyphens.
      Cells.addBytes(out, HexFormat.of().parseHex(values.getString(row).replace("-", "")));
    }
  }

  private long readNumber(DuckDBReadableVector values, int row) {
    return switch (carrier) {
      case BOOLEAN -> values.getBoolean(row) ? 1 : 0;
      case INTEGER -> values.getInt(row);
      case FLOAT -> Float.floatToIntBits(values.getFloat(row));
      case DOUBLE -> Double.doubleToLongBits(values.getDouble(row));
      case DECIMAL -> values.getBigDecimal(row).scaleByPowerOfTen(scale).longValue();
      default -> values.getLong(row);
    };
  }
}
