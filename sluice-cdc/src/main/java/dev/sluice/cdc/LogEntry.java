package dev.sluice.cdc;

import dev.sluice.cells.ValueText;
import dev.sluice.ingest.Position;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link Log} gives, in commit order. Positions are the same whenever it is read. */
public sealed interface LogEntry {
  /**
   * A place between two transactions.
   *
   * @param position after those of all earlier changes, and before all later ones
   * @param reached how far the log has been read, as {@link Database#end} counts
   */
  record Boundary(@Nullable Position position, long reached) implements LogEntry {}

  /**
   * One change to a table. A change of key is one update.
   *
   * @param transaction whatever {@link Database#shows} needs
   * @param columns the names of the values. The same object for as long as they stay the same
   * @param before the old row, or its key among NULLs
   */
  record Change(
      Position position,
      long transaction,
      String table,
      Kind kind,
      List<String> columns,
      Row before,
      Row after)
      implements LogEntry {}

  /**
   * A change to a parent that foreign keys may have passed on, with no event for what they did.
   *
   * @param tables those that it may have reached, at any depth
   */
  record Cascaded(Change change, List<String> tables) implements LogEntry {
    /** Why a table that cannot follow such a change is copied again. */
    public static String reason(String parent) {
      return "a foreign key may have passed on a change to %s, which the log leaves out"
          .formatted(ValueText.printable(parent));
    }
  }

  /** DDL that left rows alone. The catalog is read again before the changes after it. */
  record Redefined() implements LogEntry {}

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
   * @param followed whether the table's changes have had the old names until now, and go on with
   *     the new ones
   */
  record Renamed(String table, Map<String, String> columns, boolean followed) implements LogEntry {}

  /** What a change did. */
  enum Kind {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
  }
}
