package dev.sluice.connector;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The part of a URI after its question mark. No message repeats it, as it could hold a secret. */
public final class UriQuery {
  private UriQuery() {}

  public static Map<String, String> parse(@Nullable String query) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : query == null || query.isEmpty() ? new String[0] : query.split("&", -1)) {
      int equals = pair.indexOf('=');
      if (equals < 1
          || parameters.put(decode(pair.substring(0, equals)), decode(pair.substring(equals + 1)))
              != null) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "Write the URI's parameters as ?name=value&name=value, with each name once.");
      }
    }
    return parameters;
  }

  /** Undoes percent signs. A plus sign stays what it is. */
  public static String decode(String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "The URI has a % without two hexadecimal digits. Write a percent sign as %25.");
    }
  }
}
