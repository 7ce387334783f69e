package dev.sluice.changes;

/**
 * Whether a key that a window deletes is first looked for in the rest of the table.
 *
 * <p>Iceberg does not keep keys unique. When one of two rows with a key is removed, no changed file
 * shows that the other remains. A lookup finds that row, and sends it in place of the delete. It
 * reads the key columns of the files whose bounds may hold a deleted key.
 */
public enum DeleteLookup {
  /**
   * Unless the table's history proves the key unique. A window is refused if those files have over
   * 10 million rows more than it adds.
   */
  AUTO,
  /** Whatever it costs. */
  ON,
  /** Never: the key is known to be unique. */
  OFF
}
