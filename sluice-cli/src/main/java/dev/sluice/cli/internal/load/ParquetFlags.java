package dev.sluice.cli.internal.load;

import dev.sluice.cli.internal.command.Switch;
import dev.sluice.load.ParquetOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How {@code load} reads Parquet. */
final class ParquetFlags {
  @Option(
      names = "--parquet-calendar",
      paramLabel = "CALENDAR",
      description =
          "proleptic, or legacy as in Spark 2 and Hive: how very old dates were written. Default:"
              + " told from each file.")
  private ParquetOptions.@Nullable Calendar calendar;

  @Option(
      names = "--partition-folders",
      paramLabel = "on|off",
      description =
          "Give files of any format a column for each folder named like day=2025-03-04. Default:"
              + " on.")
  private Switch partitionFolders = Switch.ON;

  ParquetOptions options() {
    ParquetOptions options =
        ParquetOptions.DEFAULTS.withPartitionFolders(partitionFolders == Switch.ON);
    return calendar == null ? options : options.withCalendar(calendar);
  }
}
