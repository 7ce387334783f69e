package dev.sluice.load;

import java.util.Locale;

/** What a load does when its input does not fit the columns of a table that exists. */
public enum SchemaChanges {
  /** Add and widen columns, in the same commit as the rows. Only for a table in a lake. */
  EVOLVE,
  /** Refuse a new column. A value that is too wide for its column makes a bad row. */
  FAIL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
