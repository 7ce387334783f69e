package dev.sluice.mysql.internal.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.ValueText;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;

/**
 * Prints MySQL's binary JSON just as the server does, so that the log and a query give one text.
 */
final class BinaryJson {
  private static final int SMALL_OBJECT = 0;
  private static final int LARGE_OBJECT = 1;
  private static final int SMALL_ARRAY = 2;
  private static final int LARGE_ARRAY = 3;
  private static final int LITERAL = 4;
  private static final int INT16 = 5;
  private static final int UINT16 = 6;
  private static final int INT32 = 7;
  private static final int UINT32 = 8;
  private static final int INT64 = 9;
  private static final int UINT64 = 10;
  private static final int DOUBLE = 11;
  private static final int STRING = 12;
  private static final int OPAQUE = 15;

  // An opaque value starts with the code of its column type.
  private static final int TIMESTAMP = 7;
  private static final int DATE = 10;
  private static final int TIME = 11;
  private static final int DATETIME = 12;
  private static final int DECIMAL = 246;
  private static final int VAR_STRING = 253;

  /** A double has an exponent once its point is this many places from its first digit. */
  private static final int PLAIN_PLACES = 15;

  private final ByteBuffer data;
  private final StringBuilder out = new StringBuilder();

  private BinaryJson(byte[] bytes) {
    this.data = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static String toText(byte[] bytes) {
    if (bytes.length == 0) {
      return "null";
    }
    BinaryJson json = new BinaryJson(bytes);
    json.value(bytes[0], 1);
    return json.out.toString();
  }

  private void value(int type, int at) {
    switch (type) {
      case SMALL_OBJECT, LARGE_OBJECT -> container(at, true, type == LARGE_OBJECT ? 4 : 2);
      case SMALL_ARRAY, LARGE_ARRAY -> container(at, false, type == LARGE_ARRAY ? 4 : 2);
      case LITERAL -> out.append(List.of("null", "true", "false").get(data.get(at)));
      case INT16 -> out.append(data.getShort(at));
      case UINT16 -> out.append(word(at, 2));
      case INT32 -> out.append(data.getInt(at));
      case UINT32 -> out.append(Integer.toUnsignedString(data.getInt(at)));
      case INT64 -> out.append(data.getLong(at));
      case UINT64 -> out.append(Long.toUnsignedString(data.getLong(at)));
      case DOUBLE -> real(data.getDouble(at));
      case STRING -> string(new String(sized(at), UTF_8));
      case OPAQUE -> opaque(data.get(at) & 0xFF, sized(at + 1));
      default -> throw new IllegalStateException("Unknown type " + type + " in binary JSON");
    }
  }

  private int word(int at, int width) {
    return width == 2 ? data.getShort(at) & 0xFFFF : data.getInt(at);
  }

  /**
   * A count and a size, an entry for each key, an entry for each value, and what those point to.
   */
  private void container(int start, boolean object, int width) {
    int count = word(start, width);
    int keys = start + 2 * width;
    int values = keys + (object ? count * (width + 2) : 0);
    out.append(object ? '{' : '[');
    for (int i = 0; i < count; i++) {
      out.append(i == 0 ? "" : ", ");
      if (object) {
        int key = keys + i * (width + 2);
        string(new String(data.array(), start + word(key, width), word(key + width, 2), UTF_8));
        out.append(": ");
      }
      int entry = values + i * (width + 1);
      int type = data.get(entry);
      boolean inline = type >= LITERAL && type <= (width == 2 ? UINT16 : UINT32);
      value(type, inline ? entry + 1 : start + word(entry + 1, width));
    }
    out.append(object ? '}' : ']');
  }

  /** The length comes first, seven bits to a byte. */
  private byte[] sized(int start) {
    int at = start;
    int length = 0;
    do {
      length |= (data.get(at) & 0x7F) << (7 * (at - start));
    } while (data.get(at++) < 0);
    return Arrays.copyOfRange(data.array(), at, at + length);
  }

  private void string(String text) {
    out.append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int known = "\"\\\b\f\n\r\t".indexOf(c);
      if (known >= 0) {
        out.append('\\').append("\"\\bfnrt".charAt(known));
      } else if (c < ' ') {
        out.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        out.append(c);
      }
    }
    out.append('"');
  }

  private void real(double number) {
    if (number == 0) {
      out.append(number);
      return;
    }
    BigDecimal shortest = shortest(number);
    String digits = shortest.unscaledValue().abs().toString();
    int point = digits.length() - shortest.scale();
    if (point > -PLAIN_PLACES && (point <= PLAIN_PLACES || digits.length() > point)) {
      out.append(shortest.toPlainString()).append(shortest.scale() > 0 ? "" : ".0");
    } else {
      out.append(number < 0 ? "-" : "")
          .append(digits.charAt(0))
          .append(digits.length() > 1 ? "." : "")
          .append(digits, 1, digits.length())
          .append('e')
          .append(point - 1);
    }
  }

  /** Java gives two digits where one would do, if they are nearer. */
  private static BigDecimal shortest(double number) {
    BigDecimal digits = new BigDecimal(ValueText.of(number));
    BigDecimal one = digits.round(new MathContext(1));
    return (one.doubleValue() == number ? one : digits).stripTrailingZeros();
  }

  private void opaque(int type, byte[] bytes) {
    switch (type) {
      case DECIMAL -> out.append(LogForm.decimal(bytes, 2, bytes[0], bytes[1]).toPlainString());
      case DATE, TIME, DATETIME, TIMESTAMP ->
          string(temporal(type, ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong()));
      case VAR_STRING -> string(new String(bytes, UTF_8));
      default ->
          string(
              "base64:type"
                  + type
                  + ":"
                  + Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(bytes));
    }
  }

  private static String temporal(int type, long packed) {
    if (type == TIME) {
      return DateParts.timeText(packed, 6);
    }
    return type == DATE ? DateParts.ofPacked(packed).date() : DateParts.ofPacked(packed).text(6);
  }
}
