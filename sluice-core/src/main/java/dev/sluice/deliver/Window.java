package dev.sluice.deliver;

import java.util.Optional;
import org.apache.iceberg.Schema;

/** The rows that a table gained between two snapshots. Only Sluice implements it. */
public interface Window {
  /** Where the window starts. Empty for a first delivery, which sends every row. */
  Optional<Cursor> from();

  /** The columns of every row in the window. */
  Schema schema();
}
