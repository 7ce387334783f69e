package dev.sluice.ingest.internal.debezium;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A statement in a record of DDL that changes a table's rows with no event for them.
 *
 * @param qualifier the database or schema before the table's name, if the statement has one
 * @param isWhole false if it is about some partitions
 */
record Truncation(@Nullable String qualifier, String table, boolean isWhole) {
  private static final String NAME =
      "(`(?:[^`]|``){1,300}+`|\"(?:[^\"]|\"\"){1,300}+\"|[^\\s.;,`\"]++)";
  private static final String TABLE = "(?:" + NAME + "\\s*+\\.\\s*+)?" + NAME;
  private static final String COMMENTS = "(?:\\s++|/\\*.*?\\*/|(?:--|#)[^\\n]*+)*+";
  private static final Pattern WHOLE =
      Pattern.compile(
          "(?is)" + COMMENTS + "truncate\\b" + COMMENTS + "(?:table\\b" + COMMENTS + ")?" + TABLE);
  private static final Pattern PARTITIONS =
      Pattern.compile(
          "(?is)"
              + COMMENTS
              + "alter\\s++table\\b"
              + COMMENTS
              + TABLE
              + COMMENTS
              + "(?:truncate|drop|exchange)\\s++(?:sub)?partition\\b");

  static Optional<Truncation> in(String statement) {
    Matcher whole = WHOLE.matcher(statement);
    boolean isWhole = whole.lookingAt();
    Matcher found = isWhole ? whole : PARTITIONS.matcher(statement);
    if (!isWhole && !found.lookingAt()) {
      return Optional.empty();
    }
    String qualifier = found.group(1) == null ? null : unquoted(found.group(1));
    return Optional.of(new Truncation(qualifier, unquoted(found.group(2)), isWhole));
  }

  private static String unquoted(String name) {
    String quote = name.substring(0, 1);
    return "`\"".contains(quote)
        ? name.substring(1, name.length() - 1).replace(quote + quote, quote)
        : name;
  }
}
