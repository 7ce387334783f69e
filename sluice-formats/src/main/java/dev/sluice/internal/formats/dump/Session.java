package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.mysql.Tokens;
import java.time.ZoneId;
import java.util.ArrayList;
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
record Session(
    SqlDialect dialect, String delimiter, String database, Map<String, String> variables) {
  private static final String ENCODING = "client_encoding";
  private static final String STANDARD_STRINGS = "standard_conforming_strings";
  private static final String SCHEMA = "search_path";
  private static final String CHARSET = "character_set_client";
  private static final String ZONE = "time_zone";
  private static final String MODE = "sql_mode";
  private static final int MOST_VARIABLES = 100;
  private static final int LONGEST_VALUE = 2048;
  private static final String UNKNOWN = "\0";

  static Session start(SqlDialect dialect) {
    return new Session(dialect, ";", "", Map.of());
  }

  /** The encoding that a script of PostgreSQL names, unless that is UTF-8. Otherwise empty. */
  String otherEncoding() {
    return variable(ENCODING).replaceFirst("(?i)^(UTF-?8|UNICODE|SQL_ASCII)$", "");
  }

  /** The table that a statement means by the parts of a name, which have points between them. */
  SqlName resolve(List<String> parts) {
    List<String> place = new ArrayList<>(parts.subList(0, parts.size() - 1));
    if (dialect == SqlDialect.POSTGRES && place.isEmpty() && !variable(SCHEMA).isEmpty()) {
      place.add(variable(SCHEMA));
    }
    if (!database.isEmpty() && place.size() < (dialect == SqlDialect.POSTGRES ? 2 : 1)) {
      place.add(0, database);
    }
    return new SqlName(String.join(".", place), parts.get(parts.size() - 1));
  }

  /** Empty if it is not stated. */
  String charset() {
    return variable(CHARSET).toLowerCase(Locale.ROOT);
  }

  boolean hasBackslashEscapes() {
    return dialect.isStandard()
        ? variable(STANDARD_STRINGS).matches("(?i)off|false")
        : !variable(MODE).toUpperCase(Locale.ROOT).contains("NO_BACKSLASH_ESCAPES");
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
    return new Session(dialect, text, database, variables);
  }

  Session using(String name) {
    return new Session(dialect, delimiter, name, variables);
  }

  /**
   * Applies a SET, from after that word. Empty if it gives what Sluice follows a value that only a
   * server can compute.
   */
  Optional<Session> set(Tokens statement) {
    Map<String, String> changed = new HashMap<>(variables);
    if (dialect == SqlDialect.POSTGRES) {
      setAsPostgres(statement, changed);
      return Optional.of(new Session(dialect, delimiter, database, Map.copyOf(changed)));
    }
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
    return Optional.of(new Session(dialect, delimiter, database, Map.copyOf(changed)));
  }

  /** Of a search path only the first schema counts, where tables are made. */
  private static void setAsPostgres(Tokens statement, Map<String, String> variables) {
    statement.take("SESSION", "LOCAL");
    String name = statement.take("NAMES") ? ENCODING : statement.next();
    statement.take("=", "TO");
    if (List.of(ENCODING, STANDARD_STRINGS, SCHEMA).contains(name)) {
      statement.take("DEFAULT");
      variables.put(name, statement.next());
    }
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
