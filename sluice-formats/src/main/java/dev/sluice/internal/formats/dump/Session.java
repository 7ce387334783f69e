package dev.sluice.internal.formats.dump;

import dev.sluice.internal.mysql.Tokens;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What earlier statements have set, as far as it changes what later ones mean.
 *
 * @param variables the server's by name, and the script's own by an at sign and their name
 */
record Session(String delimiter, String database, Map<String, String> variables) {
  static final Session START = new Session(";", "", Map.of());

  private static final String CHARSET = "character_set_client";
  private static final String ZONE = "time_zone";
  private static final String MODE = "sql_mode";
  private static final int MOST_VARIABLES = 100;
  private static final int LONGEST_VALUE = 2048;
  private static final String UNKNOWN = "\0";

  /** Empty if it is not stated. */
  String charset() {
    return variable(CHARSET).toLowerCase(Locale.ROOT);
  }

  boolean hasBackslashEscapes() {
    return !variable(MODE).toUpperCase(Locale.ROOT).contains("NO_BACKSLASH_ESCAPES");
  }

  /** Null if it is not stated. */
  @Nullable ZoneId zone() {
    String name = variable(ZONE);
    return name.isEmpty() || name.equalsIgnoreCase("SYSTEM")
        ? null
        : ZoneId.of(name.replaceFirst("^([-+])(\\d:)", "$10$2"));
  }

  private String variable(String name) {
    return variables.getOrDefault(name, "");
  }

  Session withDelimiter(String text) {
    return new Session(text, database, variables);
  }

  Session using(String name) {
    return new Session(delimiter, name, variables);
  }

  /**
   * Applies a SET, from after that word. Empty if it gives what Sluice follows a value that only a
   * server can compute.
   */
  Optional<Session> set(Tokens statement) {
    Map<String, String> changed = new HashMap<>(variables);
    for (Tokens part : statement.parts()) {
      if (part.take("NAMES", "CHARACTER SET", "CHARSET")) {
        changed.put(CHARSET, part.take("DEFAULT") ? "" : part.next());
      } else if (!part.sees("GLOBAL", "@ @ GLOBAL")) {
        String name = name(part);
        part.take(":");
        part.take("=");
        String value = value(part, changed);
        if (List.of(CHARSET, ZONE, MODE).contains(name)) {
          if (value.contains(UNKNOWN)) {
            return Optional.empty();
          }
          changed.put(name, value);
        } else if (name.startsWith("@")
            && (changed.size() < MOST_VARIABLES || changed.containsKey(name))) {
          changed.put(name, value);
        }
      }
    }
    return Optional.of(new Session(delimiter, database, Map.copyOf(changed)));
  }

  /** Of a literal, a variable, or a CONCAT of those. */
  private static String value(Tokens expression, Map<String, String> known) {
    String value =
        expression.take("CONCAT (")
            ? expression.parts().stream()
                .map(part -> plainValue(part, known))
                .collect(Collectors.joining())
            : plainValue(expression, known);
    return expression.atEnd() && value.length() <= LONGEST_VALUE ? value : UNKNOWN;
  }

  private static String plainValue(Tokens expression, Map<String, String> known) {
    expression.take("_utf8mb4", "_utf8", "_latin1");
    String value =
        expression.take("DEFAULT")
            ? ""
            : expression.sees("@") ? known.getOrDefault(name(expression), "") : expression.next();
    return expression.atEnd() ? value : UNKNOWN;
  }

  private static String name(Tokens tokens) {
    boolean own = !tokens.take("@ @") && tokens.take("@");
    if (!own) {
      tokens.take("SESSION .", "GLOBAL .", "LOCAL .", "SESSION", "LOCAL");
    }
    return (own ? "@" : "") + tokens.next().toLowerCase(Locale.ROOT);
  }
}
