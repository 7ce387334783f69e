package dev.sluice.cdc;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;

/**
 * A source's table as its catalog showed it at one time. It is a value, and is stored as JSON.
 *
 * @param <D> the implementing type
 */
public interface Definition<D extends Definition<D>> {
  /** The name in the source, for people and for {@link LogEntry.Change#table}. */
  String id();

  TableIdentifier lakeName();

  /** The columns, in the source's order. */
  Schema schema();

  /**
   * The unique columns that rows are read in the order of, and that the log names. May be empty.
   */
  List<String> key();

  /** Whether the log names the old row's value of this column in each update and delete. */
  boolean identifiesBy(String column);

  /** What has happened since then that may have changed rows with no event, as a clause. */
  Optional<String> silentChangeSince(D earlier);

  /** The new names of the columns that the catalog shows to be renamed, by their names then. */
  default Map<String, String> renamedSince(D earlier) {
    return Map.of();
  }

  /**
   * Turns a value of the log or of a {@link Reading} into one for Iceberg's generic records.
   *
   * @param type the column's type in {@link #schema}, or string if the lake keeps it as text
   * @throws IllegalArgumentException with the cause, if the type cannot hold the value exactly
   */
  Object convert(int column, Type type, Object value);
}
