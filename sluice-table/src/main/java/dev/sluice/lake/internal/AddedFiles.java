package dev.sluice.lake.internal;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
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

/** Data files that are written and not yet committed. */
public final class AddedFiles {
  /**
   * A manifest can be neither encoded nor read without a snapshot, and has none until its commit.
   */
  private static final long PLACEHOLDER_SNAPSHOT = 0;

  private final List<ManifestFile> manifests;
  private final long bytes;

  /** The form that a checkpoint holds. */
  record Stored(List<String> encodedManifests, long bytes) {}

  AddedFiles(List<ManifestFile> manifests, long bytes) {
    this.manifests =
        manifests.stream()
            .map(
                manifest ->
                    GenericManifestFile.copyOf(manifest)
                        .withSnapshotId(PLACEHOLDER_SNAPSHOT)
                        .build())
            .toList();
    this.bytes = bytes;
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static AddedFiles of(Stored stored) throws IOException {
    List<ManifestFile> manifests = new ArrayList<>();
    for (String encoded : stored.encodedManifests()) {
      manifests.add(ManifestFiles.decode(Base64.getDecoder().decode(encoded)));
    }
    return new AddedFiles(manifests, stored.bytes());
  }

  @JsonValue
  Stored stored() throws IOException {
    List<String> encoded = new ArrayList<>();
    for (ManifestFile manifest : manifests) {
      encoded.add(Base64.getEncoder().encodeToString(ManifestFiles.encode(manifest)));
    }
    return new Stored(encoded, bytes);
  }

  public static AddedFiles all(List<AddedFiles> parts) {
    return new AddedFiles(
        parts.stream().flatMap(part -> part.manifests.stream()).toList(),
        parts.stream().mapToLong(AddedFiles::bytes).sum());
  }

  /** The size of the data files. */
  public long bytes() {
    return bytes;
  }

  List<ManifestFile> manifestsToCommit() {
    return manifests.stream()
        .map(manifest -> GenericManifestFile.copyOf(manifest).withSnapshotId(null).build())
        .toList();
  }

  public long rows() {
    return manifests.stream().mapToLong(ManifestFile::addedRowsCount).sum();
  }

  public long count() {
    return manifests.stream().mapToLong(ManifestFile::addedFilesCount).sum();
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
  public CloseableIterable<DataFile> entries(Table table) {
    return CloseableIterable.concat(
        CloseableIterable.transform(
            CloseableIterable.withNoopClose(manifests),
            manifest ->
                (CloseableIterable<DataFile>)
                    ManifestFiles.read(manifest, table.io(), table.specs())));
  }
}
