package dev.sluice.changes.internal;

import java.util.List;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Tells from a manifest list's summaries that a manifest has no file of a partition. */
final class PartitionSummaries {
  private PartitionSummaries() {}

  static boolean mayHold(ManifestFile manifest, PartitionSpec spec, StructLike partition) {
    List<NestedField> fields = spec.partitionType().fields();
    for (int i = 0; manifest.partitions() != null && i < fields.size(); i++) {
      ManifestFile.PartitionFieldSummary summary = manifest.partitions().get(i);
      Object value = partition.get(i, Object.class);
      Type type = fields.get(i).type();
      if (value != null
          && summary.lowerBound() != null
          && summary.upperBound() != null
          && ColumnBounds.isOrdered(type)
          && !ColumnBounds.between(summary.lowerBound(), summary.upperBound())
              .mayShareWith(ColumnBounds.only(type, value), type)) {
        return false;
      }
    }
    return true;
  }
}
