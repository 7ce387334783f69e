package dev.sluice.maintain.internal;

import dev.sluice.ingest.internal.parallel.Lineage;
import java.time.Duration;
import java.util.Optional;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the user has asked of maintenance.
 *
 * @param keepSnapshots null for the table's own setting
 * @param keepOrphans null for the default, which depends on who writes the table
 * @param keepConflicts null for the table's own setting
 */
public record Policy(
    boolean compact,
    @Nullable Duration keepSnapshots,
    @Nullable Duration keepOrphans,
    @Nullable Duration keepConflicts) {
  private static final Duration ORPHANS_KEPT = Duration.ofDays(3);

  /** A savepoint's rows wait in files that no snapshot has. */
  private static final Duration ORPHANS_OF_FLINK_KEPT = Duration.ofDays(35);

  /** What the user or the table says, if either does. */
  Optional<Duration> keepSnapshots(Table table) {
    return Optional.ofNullable(keepSnapshots)
        .or(
            () ->
                Optional.ofNullable(
                        PropertyUtil.propertyAsNullableLong(
                            table.properties(), TableProperties.MAX_SNAPSHOT_AGE_MS))
                    .map(Duration::ofMillis));
  }

  Duration keepOrphans(Table table) {
    return keepOrphans != null
        ? keepOrphans
        : Lineage.hasWritten(table) ? ORPHANS_OF_FLINK_KEPT : ORPHANS_KEPT;
  }
}
