package dev.sluice.testkit.lake;

import static java.util.Objects.requireNonNull;

import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;

/** One partition of one spec: as far as a delete file reaches, unless it is global. */
record Scope(int specId, String partition) {
  static Scope of(Table table, DataFile file) {
    PartitionSpec spec = requireNonNull(table.specs().get(file.specId()));
    return new Scope(file.specId(), spec.partitionToPath(file.partition()));
  }
}
