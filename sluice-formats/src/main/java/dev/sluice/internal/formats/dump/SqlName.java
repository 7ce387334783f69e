package dev.sluice.internal.formats.dump;

import dev.sluice.internal.mysql.Tokens;
import dev.sluice.internal.text.ValueText;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A table as a dump names it.
 *
 * @param database empty if it is not stated
 */
record SqlName(String database, String table) {
  static SqlName read(Tokens tokens, String current) {
    String first = tokens.next();
    return tokens.take(".") ? new SqlName(first, tokens.next()) : new SqlName(current, first);
  }

  /** Whether a pattern for {@code --only} takes it. */
  boolean matches(String pattern) {
    String regex =
        "(?isu)"
            + Arrays.stream(pattern.split("\\*", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*"));
    return table.matches(regex) || (database + "." + table).matches(regex);
  }

  @Override
  public String toString() {
    return ValueText.printable(database.isEmpty() ? table : database + "." + table);
  }
}
