package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** Turns the values of a page that is not indexed into cells. */
final class CellDecoding {
  private static final int INT96_BYTES = 12;

  private final PrimitiveType.PrimitiveTypeName kind;
  private final int fixedLength;
  private final byte[] page;
  private final int end;

  /** parquet-java's, for any encoding but the plain one. */
  private final @Nullable ValuesReader encoded;

  private int at;
  private int bitsTaken;

  /** The values lie from a position to the end of the page. There are at most so many. */
  CellDecoding(ColumnDescriptor column, Encoding encoding, Buffer page, int from, int count)
      throws IOException {
    this.kind = column.getPrimitiveType().getPrimitiveTypeName();
    this.fixedLength =
        kind == PrimitiveType.PrimitiveTypeName.INT96
            ? INT96_BYTES
            : column.getPrimitiveType().getTypeLength();
    this.page = page.array();
    this.at = from;
    this.end = page.size();
    // A page of NULLs may have nothing at all after its levels.
    this.encoded =
        encoding == Encoding.PLAIN || from == end
            ? null
            : encoding.getValuesReader(column, ValuesType.VALUES);
    if (encoded != null) {
      try {
        encoded.initFromPage(
            count, ByteBufferInputStream.wrap(ByteBuffer.wrap(this.page, from, end - from)));
      } catch (OutOfMemoryError e) {
        // There was room for as many values as the header has, so the page claims far more.
        throw new IOException("a page has more values than its header says", e);
      }
    }
  }

  /**
   * Adds the next values, and notes where each cell starts. Returns how many, which is less than
   * the count only if the buffer has passed the size.
   */
  int read(int count, Buffer out, int mostSize, int[] cells) throws IOException {
    int done = 0;
    for (; done < count && out.size() <= mostSize; done++) {
      cells[done] = out.size();
      if (encoded == null) {
        addPlain(out);
      } else {
        addEncoded(encoded, out);
      }
    }
    return done;
  }

  private void addPlain(Buffer out) throws IOException {
    switch (kind) {
      case BOOLEAN -> {
        int bit = bitsTaken++ & 7;
        Cells.addNumber(out, page[bit == 0 ? take(1) : at - 1] >>> bit & 1);
      }
      case INT32 -> Cells.addNumber(out, takeInt());
      case INT64 -> Cells.addNumber(out, takeLong());
      case FLOAT -> Cells.addNumber(out, Float.floatToIntBits(Float.intBitsToFloat(takeInt())));
      case DOUBLE ->
          Cells.addNumber(out, Double.doubleToLongBits(Double.longBitsToDouble(takeLong())));
      case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 -> {
        int length = kind == PrimitiveType.PrimitiveTypeName.BINARY ? takeInt() : fixedLength;
        Cells.addBytes(out, page, take(length), length);
      }
    }
  }

  private int takeInt() throws IOException {
    return Bytes.readInt(page, take(Integer.BYTES));
  }

  private long takeLong() throws IOException {
    return Bytes.readLong(page, take(Long.BYTES));
  }

  /** Moves over so many bytes, and returns where they start. */
  private int take(int length) throws IOException {
    if (length < 0 || length > end - at) {
      throw new IOException("a page ends before its values do");
    }
    at += length;
    return at - length;
  }

  private void addEncoded(ValuesReader values, Buffer out) {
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
