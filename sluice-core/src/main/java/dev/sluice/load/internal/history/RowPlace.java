package dev.sluice.load.internal.history;

import dev.sluice.load.Conflict;

/** A {@link Conflict.Place} as it is stored. */
public record RowPlace(String file, long line, boolean inTable) implements Conflict.Place {
  @Override
  public String toString() {
    return inTable ? "the table (" + file + ", row " + line + ")" : file + ", line " + line;
  }
}
