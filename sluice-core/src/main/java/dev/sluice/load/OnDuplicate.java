package dev.sluice.load;

/** What becomes of rows that share a key, with each other or with rows already in the table. */
public enum OnDuplicate {
  /** As SQL's {@code REPLACE}: each row evicts every earlier row that shares any key with it. */
  REPLACE,
  /**
   * As SQL's {@code INSERT IGNORE}: a row is dropped if a row that was kept holds any of its keys.
   */
  IGNORE,
  /** As SQL's {@code INSERT}: the load is refused, naming the first row that would fail. */
  ERROR,
  /** Every row that shares a key with another is dropped, and none of them wins. */
  REMOVE
}
