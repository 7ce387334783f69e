package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.schema.PrimitiveType;

/** Turns a page's values into cells. */
final class CellDecoding {
  private static final int INT96_BYTES = 12;

  private CellDecoding() {}

  /** Reads the plain encoding from a range of a padded array, and notes where each cell starts. */
  static void plain(
      PrimitiveType type, byte[] page, int from, int to, int count, Buffer out, int[] cells)
      throws IOException {
    PrimitiveType.PrimitiveTypeName kind = type.getPrimitiveTypeName();
    int at = from;
    for (int i = 0; i < count; i++) {
      cells[i] = out.size();
      if (kind == PrimitiveType.PrimitiveTypeName.BOOLEAN) {
        plainBit(page, from, to, i, out);
      } else {
        at = plainValue(kind, type.getTypeLength(), page, at, to, out);
      }
    }
  }

  /** Adds the boolean with this number. */
  static void plainBit(byte[] page, int from, int to, int number, Buffer out) throws IOException {
    checkWithin(from + (number >>> 3) + 1, to);
    Cells.addNumber(out, page[from + (number >>> 3)] >>> (number & 7) & 1);
  }

  /** Adds a value of any other type, and returns where the next starts. */
  static int plainValue(
      PrimitiveType.PrimitiveTypeName kind,
      int fixedLength,
      byte[] page,
      int at,
      int to,
      Buffer out)
      throws IOException {
    if (kind == PrimitiveType.PrimitiveTypeName.INT64
        || kind == PrimitiveType.PrimitiveTypeName.DOUBLE) {
      long bits = Bytes.readLong(page, at);
      Cells.addNumber(
          out,
          kind == PrimitiveType.PrimitiveTypeName.INT64
              ? bits
              : Double.doubleToLongBits(Double.longBitsToDouble(bits)));
      return checkWithin(at + Long.BYTES, to);
    } else if (kind == PrimitiveType.PrimitiveTypeName.INT32
        || kind == PrimitiveType.PrimitiveTypeName.FLOAT) {
      int bits = Bytes.readInt(page, at);
      Cells.addNumber(
          out,
          kind == PrimitiveType.PrimitiveTypeName.INT32
              ? bits
              : Float.floatToIntBits(Float.intBitsToFloat(bits)));
      return checkWithin(at + Integer.BYTES, to);
    }
    int from = at;
    int length = kind == PrimitiveType.PrimitiveTypeName.INT96 ? INT96_BYTES : fixedLength;
    if (kind == PrimitiveType.PrimitiveTypeName.BINARY) {
      length = Bytes.readInt(page, at);
      from += Integer.BYTES;
    }
    if (length < 0 || length > to - from) {
      throw new IOException("a value is longer than its page");
    }
    Cells.addBytes(out, page, from, length);
    return from + length;
  }

  private static int checkWithin(int end, int to) throws IOException {
    if (end > to) {
      throw new IOException("a page ends before its values do");
    }
    return end;
  }

  /** Reads any other encoding with parquet-java. */
  static void other(PrimitiveType type, ValuesReader values, int count, Buffer out, int[] cells) {
    for (int i = 0; i < count; i++) {
      cells[i] = out.size();
      otherValue(type.getPrimitiveTypeName(), values, out);
    }
  }

  static void otherValue(PrimitiveType.PrimitiveTypeName kind, ValuesReader values, Buffer out) {
    switch (kind) {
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
