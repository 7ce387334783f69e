package dev.sluice.internal.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import java.time.ZoneId;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * JSON that holds plain rows. Values are written as they are in CSV, and in quotes unless JSON has
 * their type.
 *
 * @param zone that of timestamps with no offset
 */
public record PlainJson(@Nullable ZoneId zone) implements JsonDialect {
  @Override
  public ValueParser parser(String column, Type type) {
    return JsonParsers.primitive(type, zone);
  }

  @Override
  public TypeGuess guessTimes() {
    return zone == null ? new TypeGuess() : TypeGuess.zoned();
  }

  @Override
  public @Nullable Buffer unwrap(byte[] text, int from, int to) {
    return ExtendedJson.unwrap(text, from, to);
  }
}
