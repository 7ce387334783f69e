package dev.sluice.cells;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.ValueParsers;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;

/** Values as text that {@link ValueParsers} reads back, and text made safe to show. */
public final class ValueText {
  private static final int MOST_QUOTED = 80;

  private ValueText() {}

  /** Writes a primitive value of one of Iceberg's generic records. */
  public static String of(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof Double number) {
      return NumberOutput.toString(number, true);
    } else if (value instanceof Float number) {
      return NumberOutput.toString(number, true);
    } else if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof LocalDateTime time) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
    } else if (value instanceof OffsetDateTime time) {
      return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    } else if (value instanceof ByteBuffer bytes) {
      return of(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof byte[] bytes) {
      return "0x" + HexFormat.of().formatHex(bytes);
    }
    return value.toString();
  }

  /** Writes a cell that is not NULL. */
  public static String ofCell(Type type, byte[] data, int cell) {
    return of(GenericDataUtil.internalToGeneric(type, Values.read(type, data, cell)));
  }

  /** The user's text for a message: in quotes, on one line, and not too long. */
  public static String quote(String text) {
    if (text.codePointCount(0, text.length()) <= MOST_QUOTED) {
      return '"' + printable(text) + '"';
    }
    return '"' + printable(text.substring(0, text.offsetByCodePoints(0, MOST_QUOTED))) + "\"...";
  }

  /** Spells out control characters, which could otherwise steer a terminal. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      switch (c) {
        case '\n' -> out.append("\\n");
        case '\r' -> out.append("\\r");
        case '\t' -> out.append("\\t");
        default -> out.append(Character.isISOControl(c) ? "\\x%02x".formatted((int) c) : c);
      }
    }
    return out.toString();
  }
}
