package dev.sluice.lake.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;

/** Iceberg's rewrite of files, for successors that are already in manifests. */
final class ManifestRewrite extends ManifestRowDelta {
  private final FileIO io;
  private final Snapshot read;
  private final List<DataFile> replaced = new ArrayList<>();

  /** The tasks are those of the snapshot that was read. */
  ManifestRewrite(
      String tableName,
      TableOperations operations,
      Snapshot read,
      List<FileScanTask> old,
      OptionalLong sequenceNumber) {
    super(tableName, operations, DataOperations.REPLACE);
    this.io = operations.io();
    this.read = read;
    failMissingDeletePaths();
    sequenceNumber.ifPresent(this::setNewDataFilesDataSequenceNumber);
    for (FileScanTask file : old) {
      replaced.add(file.file());
      delete(file.file());
      file.deletes().stream().filter(ContentFileUtil::isFileScoped).forEach(this::delete);
    }
  }

  /**
   * Iceberg drops the deletes that are older than every file that stays, and forgets that the
   * successors are older still. That would bring rows back.
   */
  @Override
  public List<ManifestFile> apply(TableMetadata base, Snapshot parent) {
    List<ManifestFile> manifests = super.apply(base, parent);
    ValidationException.check(
        parent.snapshotId() == read.snapshotId()
            || laterEqualityDeletes(base, manifests)
                == laterEqualityDeletes(base, parent.deleteManifests(io)),
        "The rewrite would drop equality deletes that were committed since it began");
    return manifests;
  }

  private long laterEqualityDeletes(TableMetadata base, List<ManifestFile> manifests) {
    long count = 0;
    for (ManifestFile manifest : manifests) {
      if (manifest.content() == ManifestContent.DELETES) {
        try (CloseableIterable<DeleteFile> live =
            ManifestFiles.readDeleteManifest(manifest, io, base.specsById())) {
          for (DeleteFile file : live) {
            count +=
                file.content() == FileContent.EQUALITY_DELETES
                        && file.dataSequenceNumber() > read.sequenceNumber()
                    ? 1
                    : 0;
          }
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
    return count;
  }

  /** Equality deletes pass only if the successors have the sequence number that was read. */
  @Override
  protected void validate(TableMetadata base, Snapshot parent) {
    validateNoNewDeletesForDataFiles(base, read.snapshotId(), replaced, parent);
  }
}
