package dev.sluice.internal.formats.events;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonParsers;
import dev.sluice.internal.text.ValueParser;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A decimal in any of Debezium's forms: a JSON number, digits or base64 in a string, or an object
 * with a scale of its own. It goes into a decimal column, or into a string column as its digits.
 */
final class DecimalParser implements ValueParser {
  private static final byte[] SCALE = JsonObject.quoted("scale");
  private static final byte[] VALUE = JsonObject.quoted("value");

  /** PostgreSQL's limit, which also keeps a short event from becoming a huge string. */
  private static final int MOST_SCALE = 131_072;

  private final Type type;
  private final ValueParser digits;
  private final @Nullable Integer base64Scale;
  private final JsonObject variable;

  /** The scale is that of a string in base64, or null if strings hold digits. */
  DecimalParser(Type type, @Nullable Integer base64Scale, JsonLimits limits) {
    this.type = type;
    this.digits = JsonParsers.primitive(type, null);
    this.base64Scale = base64Scale;
    this.variable = new JsonObject(limits);
  }

  static boolean isVariable(JsonObject object) {
    return object.size() == 2 && object.kind(VALUE) == '"' && !object.isNull(object.find(SCALE));
  }

  /** The value of such an object, or null. */
  static @Nullable BigDecimal ofVariable(JsonObject object) {
    int scale = object.find(SCALE);
    int value = object.find(VALUE);
    String written = object.written(scale);
    return written.matches("-?\\d{1,6}")
        ? ofBase64(object.text(), object.start(value), object.end(value), Integer.parseInt(written))
        : null;
  }

  static @Nullable BigDecimal ofBase64(byte[] text, int from, int to, int scale) {
    byte[] bytes = EventValues.base64(text, from, to);
    return bytes == null || bytes.length == 0 || scale > MOST_SCALE || scale < -MOST_SCALE
        ? null
        : new BigDecimal(new BigInteger(bytes), scale);
  }

  @Override
  public boolean parse(byte[] text, int from, int to, Buffer row) {
    if (text[from] == '"' && base64Scale != null) {
      return add(ofBase64(text, from, to, base64Scale), row);
    } else if (text[from] == '{') {
      variable.read(text, from);
      if (isVariable(variable)) {
        return add(ofVariable(variable), row);
      }
    }
    return digits.parse(text, from, to, row);
  }

  private boolean add(@Nullable BigDecimal value, Buffer row) {
    if (value == null) {
      return false;
    }
    try {
      Records.add(row, type, type instanceof Types.DecimalType ? value : value.toPlainString());
      return true;
    } catch (ArithmeticException wouldBeRounded) {
      return false;
    }
  }
}
