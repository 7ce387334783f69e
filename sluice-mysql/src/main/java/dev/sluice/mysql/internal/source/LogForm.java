package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.sluice.cdc.Row;
import dev.sluice.cells.Ascii;
import dev.sluice.internal.mysql.SqlType.Family;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.EnumSet;

/**
 * How the log writes a column's values. A {@linkplain Row#form form} is the column's type in the
 * log, and a number that completes it. The form zero is the text that a query gives.
 */
final class LogForm {
  static final int SELECTED = 0;

  private static final ColumnType[] TYPES = ColumnType.values();

  /** The bytes for each count of a decimal's digits that do not fill a group of nine. */
  private static final int[] DIGIT_BYTES = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

  private static final int GROUP_DIGITS = 9;

  private LogForm() {}

  /** The code and the metadata are as a table map has them. */
  @SuppressWarnings("EnumOrdinal") // Forms are never stored.
  static int of(int code, int metadata) throws IOException {
    ColumnType type = ColumnType.byCode(code);
    int detail = metadata;
    if (type == ColumnType.STRING) {
      // The first byte is the real type, with two more bits of a long length mixed in.
      type = ColumnType.byCode(metadata >> 8 | 0x30);
      detail = type != ColumnType.STRING ? metadata & 0xFF : (metadata & 0x3000) == 0x3000 ? 1 : 2;
    } else if (type == ColumnType.VARCHAR) {
      detail = metadata < 256 ? 1 : 2;
    } else if (type == ColumnType.BIT) {
      detail = (metadata >> 8) + ((metadata & 0xFF) > 0 ? 1 : 0);
    }
    if (type == null || (!isSized(type) && size(type, detail) < 0)) {
      throw new IOException("it has a column of the unknown type " + code);
    }
    return (type.ordinal() + 1) << 16 | detail;
  }

  static ColumnType type(int form) {
    return TYPES[(form >> 16) - 1];
  }

  /** The size of a length or of a value, the digits after the seconds, or a decimal's digits. */
  static int detail(int form) {
    return form & 0xFFFF;
  }

  /** Whether a length comes before each value. */
  static boolean isSized(ColumnType type) {
    return switch (type) {
      case STRING, VARCHAR, BLOB, JSON, GEOMETRY, VECTOR -> true;
      default -> false;
    };
  }

  /** The bytes of a value that has no length before it. */
  static int size(ColumnType type, int detail) {
    return switch (type) {
      case TINY, YEAR -> 1;
      case SHORT -> 2;
      case INT24, DATE, TIME -> 3;
      case LONG, FLOAT, TIMESTAMP -> 4;
      case LONGLONG, DOUBLE, DATETIME -> 8;
      case ENUM, SET, BIT -> detail;
      case TIME_V2 -> 3 + (detail + 1) / 2;
      case TIMESTAMP_V2 -> 4 + (detail + 1) / 2;
      case DATETIME_V2 -> 5 + (detail + 1) / 2;
      case NEWDECIMAL -> digitBytes(precision(detail) - scale(detail)) + digitBytes(scale(detail));
      default -> -1;
    };
  }

  /** Whether a column of this family is logged so. */
  static boolean fits(int form, Family family) {
    return switch (type(form)) {
      case TINY, SHORT, INT24, LONG, LONGLONG -> family == Family.INTEGER;
      case YEAR -> family == Family.YEAR;
      case BIT -> family == Family.BIT;
      case NEWDECIMAL -> family == Family.DECIMAL;
      case FLOAT -> family == Family.FLOAT;
      case DOUBLE -> family == Family.DOUBLE;
      case DATE -> family == Family.DATE;
      case TIME_V2 -> family == Family.TIME;
      case DATETIME_V2 -> family == Family.DATETIME;
      case TIMESTAMP_V2 -> family == Family.TIMESTAMP;
      case ENUM -> family == Family.ENUM;
      case SET -> family == Family.SET;
      case JSON -> family == Family.JSON;
      case GEOMETRY, VECTOR -> family == Family.BYTES;
      // MariaDB's JSON is text, and its UUID and addresses are bytes.
      case STRING, VARCHAR, BLOB ->
          EnumSet.of(Family.TEXT, Family.BYTES, Family.JSON, Family.UUID, Family.INET)
              .contains(family);
      default -> false;
    };
  }

  static long littleEndian(byte[] data, int from, int to) {
    long value = 0;
    for (int at = to - 1; at >= from; at--) {
      value = value << Byte.SIZE | (data[at] & 0xFF);
    }
    return value;
  }

  static long bigEndian(byte[] data, int from, int to) {
    long value = 0;
    for (int at = from; at < to; at++) {
      value = value << Byte.SIZE | (data[at] & 0xFF);
    }
    return value;
  }

  static long integer(byte[] data, int from, int to, boolean unsigned) {
    int spare = unsigned ? 0 : Long.SIZE - Byte.SIZE * (to - from);
    return littleEndian(data, from, to) << spare >> spare;
  }

  static int precision(int detail) {
    return detail & 0xFF;
  }

  static int scale(int detail) {
    return detail >> 8;
  }

  private static int digitBytes(int digits) {
    return digits / GROUP_DIGITS * Integer.BYTES + DIGIT_BYTES[digits % GROUP_DIGITS];
  }

  /**
   * The count of digits in the group that comes after so many. Groups have nine, counted from the
   * point in both directions.
   */
  private static int groupAfter(int done, int precision, int scale) {
    int whole = precision - scale;
    return done == 0 && whole % GROUP_DIGITS > 0
        ? whole % GROUP_DIGITS
        : Math.min(GROUP_DIGITS, precision - done);
  }

  /** The first bit of a decimal is set unless it is negative, and then all bits are inverted. */
  private static long group(byte[] data, int from, int at, int digits) {
    int bits = Byte.SIZE * DIGIT_BYTES[digits];
    long group =
        bigEndian(data, at, at + DIGIT_BYTES[digits]) ^ (at == from ? 1L << (bits - 1) : 0);
    return data[from] < 0 ? group : group ^ ((1L << bits) - 1);
  }

  /** Of a decimal of up to 18 digits. */
  static long unscaled(byte[] data, int from, int precision, int scale) {
    long value = 0;
    for (int done = 0, at = from, digits;
        done < precision;
        done += digits, at += DIGIT_BYTES[digits]) {
      digits = groupAfter(done, precision, scale);
      value = value * Ascii.powerOfTen(digits) + group(data, from, at, digits);
    }
    return data[from] < 0 ? value : -value;
  }

  static BigDecimal decimal(byte[] data, int from, int precision, int scale) {
    BigDecimal value = BigDecimal.ZERO;
    for (int done = 0, at = from, digits;
        done < precision;
        done += digits, at += DIGIT_BYTES[digits]) {
      digits = groupAfter(done, precision, scale);
      value = value.movePointRight(digits).add(BigDecimal.valueOf(group(data, from, at, digits)));
    }
    return new BigDecimal((data[from] < 0 ? value : value.negate()).toBigIntegerExact(), scale);
  }

  /**
   * A time as the server packs it in memory: 24 bits of microseconds, and above them the rest. The
   * log has the rest in so many bytes, with the top bit inverted, and two digits in each further
   * one.
   */
  static long packed(byte[] data, int from, int to, int wholeBytes) {
    int fractionBits = Byte.SIZE * (to - from - wholeBytes);
    long all = bigEndian(data, from, to) - (1L << (Byte.SIZE * (to - from) - 1));
    long size = Math.abs(all);
    long micros = (size & ((1L << fractionBits) - 1)) * Ascii.powerOfTen(6 - fractionBits / 4);
    return Long.signum(all) * (size >>> fractionBits << 24 | micros);
  }

  /** A timestamp is seconds from 1970, and then a fraction as in {@link #packed}. */
  static long timestampMicros(byte[] data, int from, int to) {
    int fraction = from + Integer.BYTES;
    return bigEndian(data, from, fraction) * 1_000_000
        + bigEndian(data, fraction, to) * Ascii.powerOfTen(6 - 2 * (to - fraction));
  }
}
