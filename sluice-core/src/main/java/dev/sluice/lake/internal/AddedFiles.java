package dev.sluice.lake.internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.GenericManifestFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Data files that are written and not yet committed.
 *
 * @param encodedManifests the manifests that list them, as text that a checkpoint can hold
 * @param bytes the size of the data files
 */
public record AddedFiles(List<String> encodedManifests, long bytes) {
  /**
   * A manifest can be neither encoded nor read without a snapshot, and has none until its commit.
   */
  private static final long PLACEHOLDER_SNAPSHOT = 0;

  static AddedFiles of(List<ManifestFile> manifests, long bytes) throws IOException {
    List<String> encoded = new ArrayList<>();
    for (ManifestFile manifest : manifests) {
      ManifestFile placed =
          GenericManifestFile.copyOf(manifest).withSnapshotId(PLACEHOLDER_SNAPSHOT).build();
      encoded.add(Base64.getEncoder().encodeToString(ManifestFiles.encode(placed)));
    }
    return new AddedFiles(encoded, bytes);
  }

  private List<ManifestFile> manifests() throws IOException {
    List<ManifestFile> manifests = new ArrayList<>();
    for (String encoded : encodedManifests) {
      manifests.add(ManifestFiles.decode(Base64.getDecoder().decode(encoded)));
    }
    return manifests;
  }

  List<ManifestFile> manifestsToCommit() throws IOException {
    return manifests().stream()
        .map(manifest -> GenericManifestFile.copyOf(manifest).withSnapshotId(null).build())
        .toList();
  }

  public long rows() throws IOException {
    return manifests().stream().mapToLong(ManifestFile::addedRowsCount).sum();
  }

  public long count() throws IOException {
    return manifests().stream().mapToLong(ManifestFile::addedFilesCount).sum();
  }

  /** Whether nothing has removed them, as a clean-up of orphan files would. */
  public boolean allPresent(Table table) throws IOException {
    try (CloseableIterable<DataFile> files = entries(table)) {
      for (DataFile file : files) {
        if (table.io().newInputFile(file.location()).getLength() != file.fileSizeInBytes()) {
          return false;
        }
      }
      return true;
    } catch (NotFoundException e) {
      return false;
    }
  }

  /** Reads the entries back, one manifest at a time. */
  public CloseableIterable<DataFile> entries(Table table) throws IOException {
    return CloseableIterable.concat(
        CloseableIterable.transform(
            CloseableIterable.withNoopClose(manifests()),
            manifest ->
                (CloseableIterable<DataFile>)
                    ManifestFiles.read(manifest, table.io(), table.specs())));
  }
}
