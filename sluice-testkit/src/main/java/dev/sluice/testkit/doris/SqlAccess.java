package dev.sluice.testkit.doris;

/** What the user may do through SQL. */
public enum SqlAccess {
  FULL,
  /** Queries, DESC and SHOW work. DDL fails with code 1. */
  SELECT_ONLY,
  /** Every statement is denied, over HTTP with code 401. */
  DENIED
}
