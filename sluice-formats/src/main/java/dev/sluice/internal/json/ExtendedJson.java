package dev.sluice.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * MongoDB's Extended JSON, which {@code mongoexport} writes: a value that JSON has no type for is
 * wrapped in an object, such as {@code {"$oid": "65f0..."}}. The rarer wrappers stay objects.
 */
public final class ExtendedJson {
  private static final int LONGEST = 200;
  private static final Pattern WRAPPER =
      Pattern.compile("\\{\\s*\"\\$(\\w+)\"\\s*:\\s*(\"[^\"\\\\]*\"|-?\\d+|\\{[^{}]*})\\s*}");
  private static final Pattern ID = Pattern.compile("\"[\\p{XDigit}-]{24,36}\"");
  private static final Pattern MILLIS = Pattern.compile("-?\\d{1,18}");
  private static final Pattern NUMBER =
      Pattern.compile("\"-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?\"");
  private static final Pattern NOT_FINITE = Pattern.compile("\"(NaN|-?Infinity)\"");

  private ExtendedJson() {}

  /**
   * The string or the number that a checked object stands for, as JSON. Null if it is no wrapper.
   */
  public static @Nullable Buffer unwrap(byte[] text, int from, int to) {
    int name = JsonText.skipSpace(text, from + 1);
    if (text[name + 1] != '$' || to - from > LONGEST) {
      return null;
    }
    String plain = unwrap(new String(text, from, to - from, UTF_8));
    return plain == null ? null : Buffer.of(plain.getBytes(UTF_8));
  }

  private static @Nullable String unwrap(String object) {
    Matcher wrapper = WRAPPER.matcher(object);
    if (!wrapper.matches()) {
      return null;
    }
    String value = wrapper.group(2);
    return switch (wrapper.group(1)) {
      case "oid", "uuid" -> ID.matcher(value).matches() ? value : null;
      case "numberInt", "numberLong", "numberDecimal", "numberDouble" -> number(value);
      case "date" -> value.startsWith("\"") ? value : instant(value);
      default -> null;
    };
  }

  private static @Nullable String number(String quoted) {
    if (NUMBER.matcher(quoted).matches()) {
      return quoted.substring(1, quoted.length() - 1);
    }
    return NOT_FINITE.matcher(quoted).matches() ? quoted : null;
  }

  /** Takes milliseconds since 1970, which may be wrapped too. */
  private static @Nullable String instant(String value) {
    String millis = value.startsWith("{") ? unwrap(value) : value;
    return millis != null && MILLIS.matcher(millis).matches()
        ? "\"" + Instant.ofEpochMilli(Long.parseLong(millis)) + "\""
        : null;
  }
}
