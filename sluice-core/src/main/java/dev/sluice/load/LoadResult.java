package dev.sluice.load;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.iceberg.Schema;

/**
 * What a load did. Rows read always equal stored plus dropped plus rejected. Only Sluice implements
 * it.
 */
public interface LoadResult {
  /** Why an input was left out. */
  record Skipped(String file, String reason) {}

  /** The snapshot that was committed. Empty if every input was skipped. */
  OptionalLong snapshotId();

  boolean createdTable();

  /** The columns that were written, inferred types included. Empty if every input was skipped. */
  Optional<Schema> schema();

  long rowsRead();

  long rowsStored();

  /** Input rows that lost to a duplicate. */
  long rowsDropped();

  /** Bad rows that were set aside. */
  long rowsRejected();

  /** Rows that were in the table, and that this load deleted. */
  long rowsDisplaced();

  /** How many of the dropped and displaced rows {@link Loader#conflicts} can show. */
  long conflictsRecorded();

  long dataFiles();

  long dataBytes();

  List<String> filesLoaded();

  List<Skipped> filesSkipped();

  /** The stages that an earlier, interrupted run had finished: parse, duplicates, write. */
  List<String> stagesReused();
}
