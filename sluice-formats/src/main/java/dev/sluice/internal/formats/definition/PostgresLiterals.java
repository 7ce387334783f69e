package dev.sluice.internal.formats.definition;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import dev.sluice.internal.mysql.CharacterSets;
import dev.sluice.internal.postgres.TextValues;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;

/** Reads what PostgreSQL writes in its own way: bytea, arrays, and dates far from our time. */
final class PostgresLiterals {
  private static final String DAY = "\\d{4,7}-\\d\\d-\\d\\d";
  private static final String TIME = "\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?";
  private static final Pattern DATE = Pattern.compile(DAY + "( BC)?");
  private static final Pattern TIMESTAMP =
      Pattern.compile(DAY + " " + TIME + "([-+]\\d\\d(:\\d\\d){0,2})?( BC)?");
  private static final Pattern NOT_FINITE = Pattern.compile("NaN|-?Infinity");

  private PostgresLiterals() {}

  /** Adds the cell, and returns false if the text is no value that the type can hold. */
  static boolean add(Type type, byte[] data, int from, int to, Buffer out) {
    String text = CharacterSets.decode("", data, from, to);
    if (text == null || !isWrittenAs(type, text)) {
      return false;
    }
    try {
      Records.add(out, type, TextValues.parse(type, text));
      return true;
    } catch (IllegalArgumentException | ArithmeticException e) {
      return false;
    }
  }

  /** {@link TextValues} trusts a server, and a script may come from anyone. */
  private static boolean isWrittenAs(Type type, String text) {
    return switch (type.typeId()) {
      case BINARY -> true;
      case LIST -> isElement(type.asListType().elementType());
      case DATE -> DATE.matcher(text).matches();
      case TIMESTAMP -> TIMESTAMP.matcher(text).matches();
      case FLOAT, DOUBLE -> NOT_FINITE.matcher(text).matches();
      default -> false;
    };
  }

  private static boolean isElement(Type type) {
    return switch (type.typeId()) {
      case STRING,
          BOOLEAN,
          INTEGER,
          LONG,
          FLOAT,
          DOUBLE,
          DECIMAL,
          UUID,
          BINARY,
          DATE,
          TIME,
          TIMESTAMP ->
          true;
      default -> false;
    };
  }
}
