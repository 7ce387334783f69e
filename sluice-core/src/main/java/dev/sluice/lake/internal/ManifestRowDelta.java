package dev.sluice.lake.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.BaseRowDelta;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.PropertyUtil;

/** A row delta that takes whole manifests, where Iceberg's takes data files and holds them all. */
final class ManifestRowDelta extends BaseRowDelta {
  private final String operation;

  private final long dataBytes;

  ManifestRowDelta(String tableName, TableOperations operations, String operation, long dataBytes) {
    super(tableName, operations);
    this.operation = operation;
    this.dataBytes = dataBytes;
  }

  void removeAllFiles() {
    deleteByRowFilter(Expressions.alwaysTrue());
  }

  void addManifest(ManifestFile manifest) {
    add(manifest);
  }

  /** A manifest does not say how large its files are, so the summary would leave them out. */
  @Override
  protected Map<String, String> summary() {
    Map<String, String> summary = new LinkedHashMap<>(super.summary());
    long deleteBytes =
        PropertyUtil.propertyAsLong(summary, SnapshotSummary.ADDED_FILE_SIZE_PROP, 0);
    summary.put(SnapshotSummary.ADDED_FILE_SIZE_PROP, Long.toString(deleteBytes + dataBytes));
    return summary;
  }

  @Override
  protected String operation() {
    return operation;
  }
}
