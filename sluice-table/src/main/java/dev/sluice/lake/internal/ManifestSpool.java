package dev.sluice.lake.internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RollingManifestWriter;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;

/** Writes the entries of new data files to manifests as they come, so that none stays in memory. */
public final class ManifestSpool implements Closeable {
  /** Readers plan manifests in parallel, and skip those whose partitions they do not want. */
  private static final long MANIFEST_BYTES = TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT;

  private final RollingManifestWriter<DataFile> writer;
  private final OptionalLong sequenceNumber;
  private long bytes;

  public ManifestSpool(Table table, PartitionSpec spec, NewFiles files) {
    this(table, spec, files, OptionalLong.empty());
  }

  /** With a sequence number, the files' rows count as that old, and not as their commit's. */
  public ManifestSpool(
      Table table, PartitionSpec spec, NewFiles files, OptionalLong sequenceNumber) {
    this.sequenceNumber = sequenceNumber;
    int formatVersion = TableUtil.formatVersion(table);
    this.writer =
        new RollingManifestWriter<>(
            () -> ManifestFiles.write(formatVersion, spec, files.inMetadata("-m.avro"), null),
            MANIFEST_BYTES);
  }

  public void add(DataFile file) {
    sequenceNumber.ifPresentOrElse(number -> writer.add(file, number), () -> writer.add(file));
    bytes += file.fileSizeInBytes();
  }

  public AddedFiles finish() throws IOException {
    writer.close();
    return new AddedFiles(writer.toManifestFiles(), bytes);
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
