package dev.sluice.cli.internal.maintain;

import dev.sluice.cli.internal.command.Flags;
import dev.sluice.maintain.MaintenanceOptions;
import java.time.Duration;

/** How tables are maintained, by {@code maintain} or beside an ingestion. */
public final class MaintenanceFlags extends Flags<MaintenanceOptions.Builder> {
  public MaintenanceFlags() {
    flag("--compact on|off", "Merge small files and fold deletes in. Default: on.")
        .onOff(MaintenanceOptions.Builder::compact);
    flag(
            "--keep-snapshots TIME",
            "How long snapshots stay. Default: the table's history.expire.max-snapshot-age-ms, or"
                + " 120h, in which ingest keeps one for each hour or day.")
        .as(Duration.class, MaintenanceOptions.Builder::keepSnapshots);
    flag(
            "--keep-orphans TIME",
            "How long a file may wait for its commit. Default: 72h, or 840h where Flink writes."
                + " Least: 24h.")
        .as(Duration.class, MaintenanceOptions.Builder::keepOrphans);
    flag("--keep-conflicts TIME", "How long a load's conflicts stay. Default: 720h.")
        .as(Duration.class, MaintenanceOptions.Builder::keepConflicts);
  }

  public MaintenanceOptions build() {
    return addTo(MaintenanceOptions.builder()).build();
  }
}
