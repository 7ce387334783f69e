package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.mysql.Tokens;
import java.util.Set;

/** Sorts the statements that hold no rows by their first word. */
final class Verbs {
  /** Those that make, change, empty or drop something. */
  static final Set<String> DEFINING = Set.of("CREATE", "ALTER", "DROP", "TRUNCATE", "DELETE");

  /** Those that may stand between INSERT and the name of the table. */
  static final Set<String> MODIFIERS =
      words("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE OR REPLACE INTO");

  private static final Set<String> HARMLESS =
      words("LOCK BEGIN START COMMIT RESET GRANT REVOKE SHOW ANALYZE");
  private static final Set<String> HARMLESS_IN_MYSQL =
      words("UNLOCK STOP CHANGE FLUSH SELECT DO OPTIMIZE CHECK INSTALL PREPARE DEALLOCATE");
  private static final Set<String> HARMLESS_IN_OTHERS =
      words("END COMMENT SECURITY REFRESH VACUUM CLUSTER REINDEX PRAGMA");

  private Verbs() {}

  private static Set<String> words(String text) {
    return Set.of(text.split(" ", -1));
  }

  /**
   * Whether a CREATE, from after that word to its first semicolon, has more statements within it,
   * as a trigger of SQLite or a function of PostgreSQL may.
   */
  static boolean opensBody(Tokens start, SqlDialect dialect) {
    return dialect == SqlDialect.SQLITE
        ? start.sees("TRIGGER", "TEMP TRIGGER", "TEMPORARY TRIGGER")
        : dialect == SqlDialect.POSTGRES
            && start.has("BEGIN ATOMIC")
            && !start.has("BEGIN ATOMIC END");
  }

  /** Whether such a statement changes no row. */
  static boolean isHarmless(String verb, SqlDialect dialect) {
    return HARMLESS.contains(verb)
        || (dialect.isStandard() ? HARMLESS_IN_OTHERS : HARMLESS_IN_MYSQL).contains(verb);
  }
}
