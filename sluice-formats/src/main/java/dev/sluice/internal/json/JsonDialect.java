package dev.sluice.internal.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.text.TypeGuess;
import dev.sluice.internal.text.ValueParser;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** What a kind of JSON means by its values, where JSON itself does not say. */
public interface JsonDialect {
  /** The parser for a column of a primitive type, or for such a part of a column. */
  ValueParser parser(String column, Type type);

  /**
   * A new guess for strings that may all be dates or timestamps, or null if strings stay strings.
   */
  @Nullable TypeGuess guessTimes();

  /** Whether a value is one that {@link #parser} turns into a string, though it is an object. */
  default boolean isText(JsonObject object) {
    return false;
  }

  /** The string or the number that an object only wraps, as JSON, or null. */
  default @Nullable Buffer unwrap(byte[] text, int from, int to) {
    return null;
  }

  /** Whether a value only stands in for another, and so says nothing of its column's type. */
  default boolean isStandIn(JsonObject row, int member) {
    return false;
  }
}
