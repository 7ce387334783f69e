package dev.sluice.maintain.internal;

import java.time.Duration;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the user has asked of maintenance.
 *
 * @param keepSnapshots null for the table's own setting
 * @param keepConflicts null for the table's own setting
 */
public record Policy(
    boolean compact,
    @Nullable Duration keepSnapshots,
    Duration keepOrphans,
    @Nullable Duration keepConflicts) {
  Duration keepSnapshots(Table table, Duration otherwise) {
    return keepSnapshots != null
        ? keepSnapshots
        : Duration.ofMillis(
            PropertyUtil.propertyAsLong(
                table.properties(), TableProperties.MAX_SNAPSHOT_AGE_MS, otherwise.toMillis()));
  }
}
