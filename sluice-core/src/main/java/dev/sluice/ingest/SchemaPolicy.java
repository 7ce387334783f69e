package dev.sluice.ingest;

import java.util.Locale;

/** What to do when a source's columns are not the table's. */
public enum SchemaPolicy {
  /** Add, widen and relax the table's columns. One that the source drops stays, and gets NULL. */
  EVOLVE,
  /** Leave the table as it is, and new columns out. A value that it cannot hold is a bad event. */
  IGNORE,
  /** Refuse. */
  FAIL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
