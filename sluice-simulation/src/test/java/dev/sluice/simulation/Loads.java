package dev.sluice.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.LoadResult;
import dev.sluice.load.Loader;
import dev.sluice.load.OnDuplicate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Loads of small files. Each must take effect whole, and once, however often it is run. */
final class Loads {
  private final World world;
  private final List<Load> all = new ArrayList<>();

  Loads(World world) {
    this.world = world;
  }

  /** Mostly one that has failed, if there is one, and now and then one that is done. */
  Command next(SplittableRandom random) throws IOException {
    if (!unfinished().isEmpty() && random.nextInt(4) > 0) {
      return unfinished().get(0);
    } else if (!all.isEmpty() && random.nextInt(5) == 0) {
      return all.get(random.nextInt(all.size()));
    }
    Load load = new Load(random);
    all.add(load);
    return load;
  }

  List<? extends Command> unfinished() {
    return all.stream().filter(load -> !load.confirmed).toList();
  }

  private final class Load implements Command {
    private final ModelTable table;
    private final List<Row> rows = new ArrayList<>();
    private final OnDuplicate action;
    private final Path file;
    private final LoadRequest request;
    private int applied;
    private boolean confirmed;

    Load(SplittableRandom random) throws IOException {
      table = world.model.any(random);
      action = random.nextInt(4) == 0 ? OnDuplicate.IGNORE : OnDuplicate.REPLACE;
      StringBuilder text = new StringBuilder("id,region,note\n");
      for (int i = world.model.scaled(random.nextInt(3, 20)); i > 0; i--) {
        Row row = world.model.newRow(random, "load");
        rows.add(row);
        text.append(row).append('\n');
      }
      file = world.disk.folder(Site.INPUT).resolve(all.size() + ".csv");
      Files.writeString(DiskPaths.real(file), text);
      LoadRequest.Builder builder =
          LoadRequest.into(table.name)
              .input(file)
              .schema("id long not null, region string, note string")
              .formatVersion(world.formatVersion)
              .checksum(random.nextBoolean())
              .analyze(random.nextInt(4) == 0);
      if (table.keyed) {
        builder.key(table.key()).onDuplicate(action);
      }
      request = (world.partitioned ? builder.partitionBy("region") : builder).build();
    }

    @Override
    public List<Site> sites() {
      return List.of(
          Site.INPUT,
          Site.SPILL,
          Site.SPILL,
          Site.WAREHOUSE,
          Site.WAREHOUSE,
          Site.CATALOG,
          Site.CATALOG);
    }

    @Override
    public void run(Resources resources) {
      world.network.expect(swap -> swap.table().equals(table.name) ? this::apply : () -> {});
      LoadResult result = new Loader(world.lake, resources).load(request, Progress.NONE);
      result.stagesReused().forEach(stage -> world.trace.count("load reuses " + stage));
    }

    private void apply() {
      applied++;
      for (Row row : rows) {
        if (action == OnDuplicate.REPLACE || !table.has(row.id())) {
          table.put(row);
        }
      }
    }

    @Override
    public void check(boolean succeeded) {
      confirmed |= succeeded;
      assertThat(applied).as("commits of %s", this).isBetween(confirmed ? 1 : 0, 1);
    }

    @Override
    public String toString() {
      return "load %s into %s, %s".formatted(file.getFileName(), table.name, action);
    }
  }
}
