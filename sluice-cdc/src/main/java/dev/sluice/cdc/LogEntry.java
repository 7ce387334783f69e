package dev.sluice.cdc;

import dev.sluice.ingest.Position;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link Log} gives, in commit order. Positions are the same whenever it is read. */
public sealed interface LogEntry {
  Position position();

  /**
   * A place between two transactions.
   *
   * @param bookmark what {@link Database#follow} needs to go on from here
   */
  record Boundary(Position position, String bookmark) implements LogEntry {}

  /**
   * One change to a table. A change of key is one update.
   *
   * @param transaction whatever {@link Database#shows} needs
   * @param columns the names of the values. The same object for as long as they stay the same
   * @param before the old row, or its key among NULLs. Empty if the log has none
   * @param after the new row, in which {@link #UNCHANGED} may stand. Empty if there is none
   */
  record Change(
      Position position,
      long transaction,
      String table,
      Kind kind,
      List<String> columns,
      List<@Nullable Object> before,
      List<@Nullable Object> after)
      implements LogEntry {
    /** Stands for a value that an update kept, and the log left out. No real text equals it. */
    public static final String UNCHANGED = "\uD800unchanged";
  }

  /** DDL that left rows alone. The catalog is read again before the changes after it. */
  record Redefined(Position position) implements LogEntry {}

  /**
   * Something that may have changed a table's rows with no event, after its copy began.
   *
   * @param reason a clause
   */
  record Rewritten(Position position, String table, String reason) implements LogEntry {}

  /**
   * Like {@link Rewritten}, but the table's other changes are still right as the log gives them.
   *
   * @param reason a clause
   */
  record Missed(Position position, String table, String reason) implements LogEntry {}

  /**
   * A statement that renamed columns, whether or not a copy of the table has shown that.
   *
   * @param columns the new names, by the old ones
   */
  record Renamed(Position position, String table, Map<String, String> columns)
      implements LogEntry {}

  /** What a change did. */
  enum Kind {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
  }
}
