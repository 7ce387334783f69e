package dev.sluice.doris.internal.table;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.connector.Json;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns an array, a map or a struct, as Doris shows it, into JSON. Doris escapes nothing in a
 * string, so a quote is taken to end one only before a delimiter. A string that holds both is
 * misread, and shows as a difference.
 */
final class ShownNested {
  private static final Pattern PART =
      Pattern.compile("(?s)\"(.*?)\"(?=, |[\\]}]+(?:, |$)|:[-\\w\"\\[{])|([^\\[\\]{}:, ]+)");

  private ShownNested() {}

  static String toJson(String shown) {
    return PART.matcher(shown)
        .replaceAll(
            part ->
                Matcher.quoteReplacement(
                    part.group().equals("null")
                        ? "null"
                        : Json.text(requireNonNullElse(part.group(1), part.group()))));
  }
}
