package dev.sluice.cdc;

import java.sql.SQLException;
import java.util.List;

/** Rows of one table, all as they were at one moment. Any one thread may read and close it. */
public interface Reading extends AutoCloseable {
  /** Takes a row with the definition's columns. It holds only until the call returns. */
  interface Rows {
    /** Returns whether to go on. */
    boolean take(Row row) throws SQLException;
  }

  /** Names the moment, for {@link Database#shows}. */
  String moment();

  /** Runs the query. Call it once. */
  void forEach(Rows rows) throws SQLException;

  /** What makes a {@link KeyRange} start after this row. Only for a table with a key. */
  List<String> cursorAfter(Row row) throws SQLException;

  @Override
  void close() throws SQLException;
}
