package dev.sluice.ingest;

/**
 * A copy of a table that readers already have. While it is open, the table's writers fill it: rows
 * with no position are the copy's, and events with one are the changes since. Only Sluice
 * implements it.
 *
 * <p>The copy is kept in the spill directory, and no checkpoint covers it. So until {@link #finish}
 * returns, the source's state must say that the table is still to be copied.
 *
 * <p>The table keeps its rows and columns meanwhile. It takes each change at once as well, up to
 * the first that its key or columns cannot hold.
 */
public interface TableCopy extends AutoCloseable {
  /**
   * Makes the table equal to the copy, rows and columns, in one commit. If the key is the same,
   * only the rows that differ are written or deleted. Otherwise all are replaced.
   */
  void finish();

  /** Forgets a copy that is not finished. */
  @Override
  void close();
}
