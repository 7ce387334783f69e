package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Cells;
import java.io.IOException;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.schema.PrimitiveType;

/** Turns a page's values into cells. */
final class CellDecoding {
  private CellDecoding() {}

  /** Reads the plain encoding from a range of a padded array, and notes where each cell starts. */
  static void plain(
      PrimitiveType type, byte[] page, int from, int to, int count, Buffer out, int[] cells)
      throws IOException {
    PrimitiveType.PrimitiveTypeName kind = type.getPrimitiveTypeName();
    int at = from;
    for (int i = 0; i < count; i++) {
      cells[i] = out.size();
      switch (kind) {
        case BOOLEAN -> {
          Cells.addNumber(out, page[from + (i >>> 3)] >>> (i & 7) & 1);
          at = from + (i >>> 3) + 1;
        }
        case INT32, FLOAT -> {
          int bits = Bytes.readInt(page, at);
          Cells.addNumber(
              out,
              kind == PrimitiveType.PrimitiveTypeName.INT32
                  ? bits
                  : Float.floatToIntBits(Float.intBitsToFloat(bits)));
          at += Integer.BYTES;
        }
        case INT64, DOUBLE -> {
          long bits = Bytes.readLong(page, at);
          Cells.addNumber(
              out,
              kind == PrimitiveType.PrimitiveTypeName.INT64
                  ? bits
                  : Double.doubleToLongBits(Double.longBitsToDouble(bits)));
          at += Long.BYTES;
        }
        case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 -> {
          int length = type.getTypeLength();
          if (kind == PrimitiveType.PrimitiveTypeName.BINARY) {
            length = Bytes.readInt(page, at);
            at += Integer.BYTES;
          }
          if (length < 0 || length > to - at) {
            throw new IOException("a value is longer than its page");
          }
          Cells.addBytes(out, page, at, length);
          at += length;
        }
      }
    }
    if (at > to) {
      throw new IOException("a page ends before its values do");
    }
  }

  /** Reads any other encoding with parquet-java. */
  static void other(PrimitiveType type, ValuesReader values, int count, Buffer out, int[] cells) {
    for (int i = 0; i < count; i++) {
      cells[i] = out.size();
      switch (type.getPrimitiveTypeName()) {
        case BOOLEAN -> Cells.addNumber(out, values.readBoolean() ? 1 : 0);
        case INT32 -> Cells.addNumber(out, values.readInteger());
        case INT64 -> Cells.addNumber(out, values.readLong());
        case FLOAT -> Cells.addNumber(out, Float.floatToIntBits(values.readFloat()));
        case DOUBLE -> Cells.addNumber(out, Double.doubleToLongBits(values.readDouble()));
        case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 ->
            Cells.addBytes(out, values.readBytes().getBytesUnsafe());
      }
    }
  }
}
