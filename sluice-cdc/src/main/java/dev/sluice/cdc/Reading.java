package dev.sluice.cdc;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows of one table, all as they were at one moment. */
public interface Reading extends AutoCloseable {
  /** Names the moment, for {@link Database#shows}. */
  String moment();

  /** The next row, with a value for each of the definition's columns, or null at the end. */
  @Nullable List<@Nullable Object> next() throws SQLException;

  /** What makes a later reading start after this row. Only for a table with a key. */
  List<String> cursorAfter(List<@Nullable Object> row);

  @Override
  void close() throws SQLException;
}
