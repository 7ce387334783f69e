package dev.sluice.cells;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueJson;
import dev.sluice.internal.text.ValueParsers;
import dev.sluice.internal.text.VariantJson;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;

/** Values as text that {@link #parser} reads back, and text made safe to show. */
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

  /** Writes any value of a generic record as JSON. Numbers keep every digit. */
  public static String json(Object value) {
    return value instanceof Variant variant
        ? VariantJson.of(variant)
        : Failures.explaining(() -> ValueJson.text(value));
  }

  /** As {@link Parser}, for text in UTF-8 that is not empty, in a padded array. Thread-safe. */
  public interface BytesParser {
    boolean add(byte[] padded, int from, int to, Buffer row);
  }

  /** As {@link #parser}. A string's bytes are taken unchecked. */
  public static BytesParser bytesParser(Type type) {
    return ValueParsers.of(type, Spelling.ANY, ZoneOffset.UTC)::parse;
  }

  /** Reads text into cells. For one thread. */
  public interface Parser {
    /** Adds the cell, or returns false and adds nothing if the type cannot hold it exactly. */
    boolean add(String text, Buffer row);
  }

  /** The parser for a primitive type. A timestamp with no offset is in UTC. */
  public static Parser parser(Type type) {
    BytesParser parser = bytesParser(type);
    Buffer padded = new Buffer(0);
    return (text, row) -> {
      byte[] bytes = text.getBytes(UTF_8);
      padded.set(bytes, 0, bytes.length);
      return parser.add(padded.array(), 0, padded.size(), row);
    };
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
