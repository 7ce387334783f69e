package dev.sluice.internal.formats.events;

import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.json.JsonDialect;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonParsers;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import java.time.ZoneId;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one table's events are read, where no schema says.
 *
 * @param timeUnits by column, the unit of times that are numbers
 * @param zone that of the text of MySQL's {@code TIMESTAMP}
 */
public record EventValues(
    Function<String, Optional<TimeUnit>> timeUnits,
    Decimals decimals,
    boolean clampsInfinity,
    @Nullable ZoneId zone,
    JsonLimits limits,
    Placeholders placeholders)
    implements JsonDialect {

  /** What a string holds in a column of decimals. */
  public enum Decimals {
    UNKNOWN,
    BASE64,
    DIGITS
  }

  @Override
  public ValueParser parser(String column, Type type) {
    return switch (type.typeId()) {
      case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO ->
          new TimeParser(column, type, timeUnits.apply(column).orElse(null), clampsInfinity);
      case DECIMAL -> decimal(column, (Types.DecimalType) type);
      case STRING -> new DecimalParser(type, null, limits);
      case BINARY -> binary(-1);
      case FIXED -> binary(((Types.FixedType) type).length());
      default -> JsonParsers.primitive(type, null);
    };
  }

  private ValueParser decimal(String column, Types.DecimalType type) {
    ValueParser parser =
        new DecimalParser(type, decimals == Decimals.BASE64 ? type.scale() : null, limits);
    return (text, from, to, row) -> {
      if (decimals == Decimals.UNKNOWN && text[from] == '"') {
        throw JsonText.bad(
            "the column %s holds %s, and with no schema nothing tells digits from base64. Give the connector's decimal.handling.mode as --decimal-mode"
                .formatted(ValueText.quote(column), JsonText.show(text, from, to)));
      }
      return parser.parse(text, from, to, row);
    };
  }

  /** Takes base64 of this many bytes, or of any number if it is negative. */
  private static ValueParser binary(int length) {
    return (text, from, to, row) -> {
      byte[] bytes = text[from] == '"' ? base64(text, from, to) : null;
      if (bytes == null || (length >= 0 && bytes.length != length)) {
        return false;
      }
      Cells.addBytes(row, bytes);
      return true;
    };
  }

  /** The bytes of a JSON string in base64, or null if it is not that. */
  static byte @Nullable [] base64(byte[] text, int from, int to) {
    try {
      return Base64.getDecoder().decode(JsonText.string(text, from, to));
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  @Override
  public @Nullable TypeGuess guessTimes() {
    return null;
  }

  @Override
  public boolean isText(JsonObject object) {
    return DecimalParser.isVariable(object);
  }

  @Override
  public boolean isStandIn(JsonObject row, int member) {
    return placeholders.matches(row, member);
  }
}
