package dev.sluice.cli.internal.maintain;

import dev.sluice.cli.internal.command.Switch;
import dev.sluice.maintain.MaintenanceOptions;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How tables are maintained, by {@code maintain} or beside an ingestion. */
public final class MaintenanceFlags {
  @Option(
      names = "--compact",
      paramLabel = "on|off",
      description = "Merge small files and fold deletes in. Default: on.")
  private Switch compact = Switch.ON;

  @Option(
      names = "--keep-snapshots",
      paramLabel = "TIME",
      description =
          "How long snapshots stay. Default: the table's history.expire.max-snapshot-age-ms, or"
              + " 120h, in which ingest keeps one for each hour or day.")
  private @Nullable Duration keepSnapshots;

  @Option(
      names = "--keep-orphans",
      paramLabel = "TIME",
      description =
          "How long a file may wait for its commit. Default: 72h, or 840h where"
              + " Flink writes. Least: 24h.")
  private @Nullable Duration keepOrphans;

  @Option(
      names = "--keep-conflicts",
      paramLabel = "TIME",
      description = "How long a load's conflicts stay. Default: 720h.")
  private @Nullable Duration keepConflicts;

  public MaintenanceOptions build() {
    MaintenanceOptions.Builder options = MaintenanceOptions.builder().compact(compact == Switch.ON);
    Optional.ofNullable(keepSnapshots).ifPresent(options::keepSnapshots);
    Optional.ofNullable(keepOrphans).ifPresent(options::keepOrphans);
    Optional.ofNullable(keepConflicts).ifPresent(options::keepConflicts);
    return options.build();
  }
}
