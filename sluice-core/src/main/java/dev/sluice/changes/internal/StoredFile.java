package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.connector.Json;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/**
 * A data or delete file.
 *
 * @param sequence its data sequence number
 * @param scope its spec and partition, or {@link #GLOBAL} for an equality delete that has none
 */
record StoredFile(
    String location, FileFormat format, long bytes, long rows, long sequence, String scope) {
  static final String GLOBAL = "";

  static StoredFile of(ContentFile<?> file, PartitionSpec spec) {
    boolean global = file.content() == FileContent.EQUALITY_DELETES && spec.isUnpartitioned();
    List<@Nullable String> partition = new ArrayList<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      partition.add(PartitionValue.text(file.partition().get(i, Object.class)));
    }
    return new StoredFile(
        file.location(),
        file.format(),
        file.fileSizeInBytes(),
        file.recordCount(),
        sequenceOf(file),
        global ? GLOBAL : spec.specId() + Json.text(partition));
  }

  static long sequenceOf(ContentFile<?> file) {
    return requireNonNullElse(file.dataSequenceNumber(), 0L);
  }
}
