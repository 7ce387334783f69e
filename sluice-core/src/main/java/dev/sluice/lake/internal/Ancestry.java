package dev.sluice.lake.internal;

import java.util.List;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/** Walks back from a table's current snapshot, if need be through its earlier metadata files. */
public final class Ancestry {
  private final FileIO io;
  private TableMetadata metadata;
  private @Nullable Long nextSnapshot;

  public Ancestry(Table table) {
    this.io = table.io();
    this.metadata = ((HasTableOperations) table).operations().current();
    this.nextSnapshot =
        metadata.currentSnapshot() == null ? null : metadata.currentSnapshot().snapshotId();
  }

  /** Whether the walk has passed the table's very first snapshot. */
  public boolean isExhausted() {
    return nextSnapshot == null;
  }

  /**
   * Walks on to the first snapshot with this summary property, as far as the metadata lists them.
   */
  public @Nullable String findRetained(String property) {
    while (nextSnapshot != null && metadata.snapshot(nextSnapshot) != null) {
      Snapshot snapshot = metadata.snapshot(nextSnapshot);
      if (snapshot.summary() != null && snapshot.summary().containsKey(property)) {
        return snapshot.summary().get(property);
      }
      nextSnapshot = snapshot.parentId();
    }
    return null;
  }

  /** Walks on through expired snapshots, as far as metadata files remain. */
  public @Nullable String findExpired(String property) {
    while (nextSnapshot != null && !metadata.previousFiles().isEmpty()) {
      List<TableMetadata.MetadataLogEntry> earlier = metadata.previousFiles();
      InputFile file = io.newInputFile(earlier.get(earlier.size() - 1).file());
      if (!file.exists()) {
        return null;
      }
      metadata = TableMetadataParser.read(file);
      String value = findRetained(property);
      if (value != null) {
        return value;
      }
    }
    return null;
  }
}
