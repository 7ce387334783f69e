package dev.sluice.cells;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Storage;
import org.apache.iceberg.types.Type;

/**
 * The row format. A row is its cells in column order, with nothing between them.
 *
 * <p>A cell is a tag and a payload. Tags up to 253 are the payload's length; 254 is followed by a
 * four-byte length; 255 is NULL. A number is its zigzag form, big-endian, in the fewest bytes, at
 * least one. {@link #isNumber} says which types are numbers.
 *
 * <p>So cells can be skipped without knowing their types, equal values have equal bytes, no cell is
 * a prefix of another, and numbers from zero up sort as their cells do.
 *
 * <p>An array of cells is padded: it extends 16 bytes past the last in use, as a {@link Buffer}
 * does.
 */
public final class Cells {
  /** The most digits that a decimal of Iceberg has. */
  public static final int MOST_DIGITS = 38;

  private static final int LONG_TAG = 254;
  private static final int NULL_TAG = 255;

  private Cells() {}

  /**
   * Whether the type's cells are numbers. A boolean is 0 or 1, a float or a double is its IEEE 754
   * bits, a date or a time is its count of units, and a decimal of up to 18 digits is its unscaled
   * value. The others are bytes: UTF-8 for a string, big-endian two's complement for a longer
   * decimal, and more cells for {@link Records a nested value}.
   */
  public static boolean isNumber(Type type) {
    return Storage.of(type).isNumber();
  }

  public static void addNull(Buffer row) {
    row.add(NULL_TAG);
  }

  public static void addNumber(Buffer row, long value) {
    long zigzag = (value << 1) ^ (value >> 63);
    int length = (71 - Long.numberOfLeadingZeros(zigzag | 1)) >>> 3;
    byte[] data = row.ensure(1 + Long.BYTES);
    int at = row.size();
    data[at] = (byte) length;
    Bytes.writeLongBig(data, at + 1, zigzag << (-length << 3));
    row.resize(at + 1 + length);
  }

  public static void addBytes(Buffer row, byte[] value) {
    addTag(row, value.length);
    row.add(value, 0, value.length);
  }

  /** Adds a value that lies in a padded array. */
  public static void addBytes(Buffer row, byte[] padded, int from, int length) {
    addTag(row, length);
    Bytes.copyPadded(padded, from, row.ensure(length), row.size(), length);
    row.resize(row.size() + length);
  }

  public static int tagLength(int payloadLength) {
    return payloadLength < LONG_TAG ? 1 : 1 + Integer.BYTES;
  }

  /** Starts a cell whose payload the caller adds. */
  public static void addTag(Buffer row, int length) {
    if (length < LONG_TAG) {
      row.add(length);
    } else {
      row.add(LONG_TAG);
      row.addInt(length);
    }
  }

  /** Starts a cell whose length is not known yet. Returns what {@link #close} takes. */
  public static int open(Buffer row) {
    row.add(0);
    return row.size() - 1;
  }

  /** Ends a cell, whose payload is all that was added since it was opened. The payload may move. */
  public static void close(Buffer row, int cell) {
    int length = row.size() - cell - 1;
    int tagLength = tagLength(length);
    if (tagLength > 1) {
      byte[] data = row.ensure(tagLength);
      System.arraycopy(data, cell + 1, data, cell + tagLength, length);
    }
    row.resize(cell);
    addTag(row, length);
    row.resize(cell + tagLength + length);
  }

  /** Copies a cell as it is. */
  public static void addCell(Buffer row, byte[] data, int cell) {
    int length = end(data, cell) - cell;
    Bytes.copyPadded(data, cell, row.ensure(length), row.size(), length);
    row.resize(row.size() + length);
  }

  public static boolean isNull(byte[] data, int cell) {
    return data[cell] == (byte) NULL_TAG;
  }

  public static long number(byte[] data, int cell) {
    long zigzag = Bytes.readLongBig(data, cell + 1) >>> (-data[cell] << 3);
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Where the payload of a cell that is not NULL begins. */
  public static int payload(byte[] data, int cell) {
    return data[cell] == (byte) LONG_TAG ? cell + 1 + Integer.BYTES : cell + 1;
  }

  /** Where the next cell begins. */
  public static int end(byte[] data, int cell) {
    int tag = data[cell] & 0xFF;
    if (tag < LONG_TAG) {
      return cell + 1 + tag;
    }
    return tag == NULL_TAG ? cell + 1 : cell + 1 + Integer.BYTES + Bytes.readInt(data, cell + 1);
  }
}
