package dev.sluice.cdc;

/**
 * The part of a copy that one transaction reads.
 *
 * @param limit how many of the range's first rows, in the order of the key. Zero asks for the whole
 *     table, in any order
 * @param first whether the copy begins with it, so that its moment must be exact
 * @param oversized says which values to pass over
 */
public record Chunk(KeyRange range, int limit, boolean first, Oversized oversized) {
  /** For a caller that follows no log. */
  public static final Chunk WHOLE_TABLE = new Chunk(KeyRange.ALL, 0, true, Oversized.VALUE);

  public boolean isWholeTable() {
    return limit == 0;
  }
}
