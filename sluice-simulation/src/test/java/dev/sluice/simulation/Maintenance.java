package dev.sluice.simulation;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.maintain.Maintainer;
import dev.sluice.maintain.MaintenanceOptions;
import java.time.Duration;
import java.util.List;

/** Maintains a table, which must change no row. */
record Maintenance(World world, ModelTable table, boolean expires) implements Command {
  @Override
  public List<Site> sites() {
    return List.of(Site.SPILL, Site.WAREHOUSE, Site.WAREHOUSE, Site.CATALOG, Site.CATALOG);
  }

  @Override
  public void run(Resources resources) {
    MaintenanceOptions options =
        expires
            ? MaintenanceOptions.builder()
                .keepSnapshots(Duration.ZERO)
                .keepConflicts(Duration.ZERO)
                .build()
            : MaintenanceOptions.DEFAULTS;
    new Maintainer(world.lake, resources, world.disk.folder(Site.STATE))
        .maintain(table.name, options, Progress.NONE);
  }

  @Override
  public void check(boolean succeeded) {
    world.checkTablesAfresh();
  }

  @Override
  public String toString() {
    return "maintain " + table.name + (expires ? ", expiring" : "");
  }
}
