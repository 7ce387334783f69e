package dev.sluice.testkit.doris;

/** What the user may do through the SQL endpoint. */
public enum SqlAccess {
  FULL,
  /** Queries, DESC and SHOW work. DDL fails with code 1. */
  SELECT_ONLY,
  /** Every call fails with code 401. */
  DENIED
}
