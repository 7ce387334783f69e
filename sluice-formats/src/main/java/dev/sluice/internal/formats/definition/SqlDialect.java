package dev.sluice.internal.formats.definition;

/** Whose SQL a script is. */
public enum SqlDialect {
  /**
   * Nothing says. It is read as MySQL's, and refused where another server would read it otherwise.
   */
  UNSTATED,
  MYSQL,
  POSTGRES,
  SQLITE;

  /** Whether quotes, comments and backslashes are as the SQL standard has them. */
  public boolean isStandard() {
    return this == POSTGRES || this == SQLITE;
  }
}
