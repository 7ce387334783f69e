package dev.sluice.internal.text;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;
import java.time.ZoneId;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The parser for each primitive type, and what to tell a user whose text it refuses. */
public final class ValueParsers {
  private static final int UUID_LENGTH = 36;

  private ValueParsers() {}

  /** The zone, if any, is that of timestamps written without an offset. */
  public static ValueParser of(Type type, Spelling spelling, @Nullable ZoneId zone) {
    return switch (type.typeId()) {
      case INTEGER, LONG, DECIMAL -> new ExactNumberParser(type, spelling);
      case FLOAT, DOUBLE -> new FloatingPointParser(type, spelling);
      case BOOLEAN -> (text, from, to, row) -> parseBoolean(text, from, to, row, spelling);
      case DATE -> ValueParsers::parseDate;
      case TIME -> ValueParsers::parseTime;
      case TIMESTAMP, TIMESTAMP_NANO -> new TimestampParser(type, zone);
      case STRING -> ValueParsers::parseString;
      case UUID -> ValueParsers::parseUuid;
      case FIXED -> hex(bytes -> bytes.length == ((Types.FixedType) type).length());
      case BINARY -> hex(bytes -> true);
      case GEOMETRY, GEOGRAPHY -> hex(ValueParsers::startsAsWkb);
      case UNKNOWN -> (text, from, to, row) -> false;
      case STRUCT, LIST, MAP, VARIANT -> throw new IllegalArgumentException("Not flat: " + type);
    };
  }

  /** Completes "the value ...", of text that the type's parser refused. */
  public static String misfit(Type type) {
    return "does not fit %s, which takes %s. Mend the value".formatted(type, takes(type));
  }

  /** Completes "... does not fit TYPE, which takes ...". */
  public static String takes(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> "whole numbers from -2147483648 to 2147483647";
      case LONG -> "whole numbers from -9223372036854775808 to 9223372036854775807";
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        yield "numbers with at most %d digits before the point and %d after it"
            .formatted(decimal.precision() - decimal.scale(), decimal.scale());
      }
      case FLOAT, DOUBLE -> "numbers that it can give back digit for digit";
      case BOOLEAN -> "true or false";
      case DATE -> "real dates written YYYY-MM-DD";
      case TIME -> "HH:MM:SS, to the microsecond";
      case TIMESTAMP, TIMESTAMP_NANO ->
          "YYYY-MM-DD HH:MM:SS"
              + (type instanceof Types.TimestampType ? " to the microsecond" : " from 1677 to 2262")
              + (TimestampParser.hasZone(type)
                  ? ", with an offset such as Z or +02:00 (or without, if it is unambiguous in"
                      + " --time-zone)"
                  : ", with no offset");
      case UUID -> "hexadecimal digits in groups of 8-4-4-4-12";
      case FIXED -> 2 * ((Types.FixedType) type).length() + " hexadecimal digits";
      case BINARY -> "pairs of hexadecimal digits";
      case GEOMETRY, GEOGRAPHY -> "well-known binary (WKB) in hexadecimal digits";
      case STRING -> "UTF-8 text";
      case UNKNOWN, STRUCT, LIST, MAP, VARIANT -> "only empty fields";
    };
  }

  private static boolean parseString(byte[] text, int from, int to, Buffer row) {
    Cells.addBytes(row, text, from, to - from);
    return true;
  }

  private static boolean parseDate(byte[] text, int from, int to, Buffer row) {
    long days = to - from == IsoTime.DATE_LENGTH ? IsoTime.days(text, from) : IsoTime.INVALID;
    if (days == IsoTime.INVALID) {
      return false;
    }
    Cells.addNumber(row, days);
    return true;
  }

  private static boolean parseTime(byte[] text, int from, int to, Buffer row) {
    long nanos = IsoTime.nanosOfDay(text, from, to);
    if (nanos == IsoTime.INVALID || nanos % 1000 != 0) {
      return false;
    }
    Cells.addNumber(row, nanos / 1000);
    return true;
  }

  private static boolean parseBoolean(
      byte[] text, int from, int to, Buffer row, Spelling spelling) {
    boolean loose = spelling == Spelling.ANY;
    if (is(text, from, to, "true") || (loose && isAny(text, from, to, "1", "t", "y", "yes"))) {
      Cells.addNumber(row, 1);
    } else if (is(text, from, to, "false")
        || (loose && isAny(text, from, to, "0", "f", "n", "no"))) {
      Cells.addNumber(row, 0);
    } else {
      return false;
    }
    return true;
  }

  private static boolean isAny(byte[] text, int from, int to, String... words) {
    for (String word : words) {
      if (is(text, from, to, word)) {
        return true;
      }
    }
    return false;
  }

  private static boolean is(byte[] text, int from, int to, String lowerCase) {
    if (to - from != lowerCase.length()) {
      return false;
    }
    for (int at = from; at < to; at++) {
      if (Character.toLowerCase(text[at] & 0xFF) != lowerCase.charAt(at - from)) {
        return false;
      }
    }
    return true;
  }

  private static boolean parseUuid(byte[] text, int from, int to, Buffer row) {
    if (to - from != UUID_LENGTH) {
      return false;
    }
    byte[] bytes = new byte[16];
    int at = from;
    for (int i = 0; i < bytes.length; i++, at += 2) {
      boolean afterDash = i == 4 || i == 6 || i == 8 || i == 10;
      int pair = afterDash && text[at++] != '-' ? -1 : hexPair(text, at);
      if (pair < 0) {
        return false;
      }
      bytes[i] = (byte) pair;
    }
    Cells.addBytes(row, bytes);
    return true;
  }

  /** The byte that two hexadecimal digits stand for, or negative. */
  private static int hexPair(byte[] text, int at) {
    return Character.digit(text[at] & 0xFF, 16) << 4 | Character.digit(text[at + 1] & 0xFF, 16);
  }

  /** Hexadecimal digits, after an optional {@code 0x} or PostgreSQL's backslash and x. */
  private static ValueParser hex(Predicate<byte[]> fits) {
    return (text, from, to, row) -> {
      boolean prefixed =
          to - from >= 2 && (text[from] == '0' || text[from] == '\\') && text[from + 1] == 'x';
      int start = prefixed ? from + 2 : from;
      byte[] bytes = new byte[(to - start) / 2];
      for (int i = 0; i < bytes.length; i++) {
        int pair = hexPair(text, start + 2 * i);
        if (pair < 0) {
          return false;
        }
        bytes[i] = (byte) pair;
      }
      if ((to - start) % 2 != 0 || !fits.test(bytes)) {
        return false;
      }
      Cells.addBytes(row, bytes);
      return true;
    };
  }

  /** Checks the byte order and the ISO geometry type. PostGIS's extended form does not pass. */
  private static boolean startsAsWkb(byte[] bytes) {
    if (bytes.length < 9 || (bytes[0] & ~1) != 0) {
      return false;
    }
    int kind =
        bytes[0] == 1 ? Bytes.readInt(bytes, 1) : Integer.reverseBytes(Bytes.readInt(bytes, 1));
    return kind > 0 && kind < 4000 && kind % 1000 >= 1 && kind % 1000 <= 7;
  }
}
