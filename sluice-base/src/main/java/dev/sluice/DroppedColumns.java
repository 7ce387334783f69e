package dev.sluice;

/** What becomes of a table's column once the source of the table's rows has dropped it. */
public enum DroppedColumns {
  /** It stays with its values, and is NULL in the rows that are written from then on. */
  KEEP,

  /** It is dropped too. */
  DROP
}
