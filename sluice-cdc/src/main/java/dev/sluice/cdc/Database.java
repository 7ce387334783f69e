package dev.sluice.cdc;

import dev.sluice.ingest.Position;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What differs between kinds of database. Used by one thread.
 *
 * @param <D> how it describes a table
 */
public interface Database<D extends Definition<D>> {
  Class<D> definitionType();

  /**
   * Checks the settings and grants, and that the log still reaches back to the saved bookmark. With
   * none it finds a place in the log, which is before the moment of every later reading.
   *
   * @param keep stores a bookmark in the lake, and returns once it is there
   * @return the bookmark to go on from
   */
  String open(@Nullable String saved, Consumer<String> keep)
      throws SQLException, InterruptedException;

  /**
   * The chosen tables as they are now. Called every few seconds, so it is also the place to keep an
   * idle log moving.
   */
  List<D> tables() throws SQLException;

  Log follow(String bookmark) throws SQLException;

  /** The bookmark as the lake is to keep it, with whatever else {@link #open} will need. */
  default String toStore(String bookmark) {
    return bookmark;
  }

  /** A {@link Position#major} that the log soon reaches, at a boundary after all commits so far. */
  long end() throws SQLException;

  /**
   * Reads rows at a moment that shows every change that the log has given. The log must have every
   * change that the moment does not show. A table with a key is read in its order, up to the limit;
   * one without is read whole. One reading is open at a time.
   *
   * @param after a {@linkplain Reading#cursorAfter cursor}, or empty to read from the start
   * @return null if that is not possible just now, or the table is no longer as defined
   */
  @Nullable Reading read(D table, List<String> after, int limit) throws SQLException;

  /** Whether a reading at that moment showed the result of this change. */
  boolean shows(String moment, LogEntry.Change change);

  /** False if the change that the log gave last has a trace of DDL that the definition lacks. */
  default boolean explains(D table, LogEntry.Change change) {
    return true;
  }

  /**
   * Looks up the row that a change wrote. Only asked about changes that have {@link
   * LogEntry.Change#UNCHANGED} values.
   *
   * @param key the columns to find it by
   * @param row the change's new row, with the definition's columns
   * @return null if that is not possible just now, or the table is no longer as defined
   */
  default @Nullable Found find(
      D table, List<String> key, LogEntry.Change change, List<@Nullable Object> row)
      throws SQLException {
    throw new IllegalStateException("This log leaves no values out");
  }

  /**
   * The row that has a key now.
   *
   * @param row empty if there is none
   * @param superseded whether a later change may have touched it
   */
  record Found(List<@Nullable Object> row, boolean superseded) {}
}
