package dev.sluice.lake.internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseRowDelta;
import org.apache.iceberg.GenericManifestFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.PropertyUtil;

/** A row delta that takes whole manifests, where Iceberg's takes files and holds them all. */
class ManifestRowDelta extends BaseRowDelta {
  private final String operation;
  private final List<ManifestFile> deleteManifests = new ArrayList<>();
  private final Map<String, Long> uncounted = new HashMap<>();

  ManifestRowDelta(String tableName, TableOperations operations, String operation) {
    super(tableName, operations);
    this.operation = operation;
  }

  void removeAllFiles() {
    deleteByRowFilter(Expressions.alwaysTrue());
  }

  void addManifest(ManifestFile manifest) {
    add(manifest);
  }

  /** Iceberg does not check these against other commits, so the parent must not change. */
  void addDeleteManifest(ManifestFile manifest) {
    deleteManifests.add(manifest);
  }

  /** Of whole manifests, Iceberg counts only the data files and their rows. */
  void addToSummary(String property, long amount) {
    uncounted.merge(property, amount, Long::sum);
  }

  @Override
  public List<ManifestFile> apply(TableMetadata base, Snapshot parent) {
    List<ManifestFile> manifests = new ArrayList<>(super.apply(base, parent));
    for (ManifestFile manifest : deleteManifests) {
      manifests.add(GenericManifestFile.copyOf(manifest).withSnapshotId(snapshotId()).build());
    }
    return manifests;
  }

  @Override
  protected Map<String, String> summary() {
    Map<String, String> summary = new LinkedHashMap<>(super.summary());
    uncounted.forEach(
        (property, amount) ->
            summary.put(
                property,
                Long.toString(PropertyUtil.propertyAsLong(summary, property, 0) + amount)));
    if (!deleteManifests.isEmpty()) {
      // These would tell of only some of the files.
      summary
          .keySet()
          .removeIf(name -> name.contains("partition") || name.equals("manifests-created"));
    }
    return summary;
  }

  @Override
  protected String operation() {
    return operation;
  }
}
