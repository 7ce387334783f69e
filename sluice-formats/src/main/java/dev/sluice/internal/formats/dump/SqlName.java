package dev.sluice.internal.formats.dump;

import dev.sluice.cells.ValueText;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A table as a dump names it.
 *
 * @param database for PostgreSQL the schema, after its database if the dump names that. Empty if it
 *     is not stated.
 */
record SqlName(String database, String table) {

  /** Whether a pattern for {@code --only} takes it. */
  boolean matches(String pattern) {
    String regex =
        "(?isu)"
            + Arrays.stream(pattern.split("\\*", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*"));
    String whole = database + "." + table;
    return table.matches(regex)
        || whole.matches(regex)
        || whole.substring(database.indexOf('.') + 1).matches(regex);
  }

  @Override
  public String toString() {
    return ValueText.printable(database.isEmpty() ? table : database + "." + table);
  }
}
