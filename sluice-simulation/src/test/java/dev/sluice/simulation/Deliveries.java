package dev.sluice.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.DeliveryStatus;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Deliveries of both tables to Doris. Whenever no window is open, a target must hold exactly the
 * rows of its cursor's snapshot, and a round that succeeds must have caught up.
 */
final class Deliveries implements AutoCloseable {
  private static final Pattern LABEL = Pattern.compile("sluice_shop_[-\\w]+");

  private final World world;
  private final DorisTrouble doris;

  /** What an operator would put on the next command line for a table. */
  private final Set<ModelTable> trusted = new HashSet<>();

  private final Set<ModelTable> reloading = new HashSet<>();

  Deliveries(World world) {
    this.world = world;
    this.doris = new DorisTrouble(world.machine, world.threads, world.trace);
  }

  Command troubled(ModelTable table, SplittableRandom random) {
    if (random.nextInt(12) == 0) {
      reloading.add(table);
    }
    return new Deliver(table, random, true);
  }

  Command calm(ModelTable table, SplittableRandom random) {
    return new Deliver(table, random, false);
  }

  private Deliverer deliverer(Resources resources) {
    return new Deliverer(world.lake, resources, world.disk.folder(Site.STATE));
  }

  private final class Deliver implements Command {
    private final ModelTable table;
    private final SplittableRandom random;
    private final boolean troubled;
    private final List<List<Row>> newEnough = new ArrayList<>();

    Deliver(ModelTable table, SplittableRandom random, boolean troubled) {
      this.table = table;
      this.random = random;
      this.troubled = troubled;
    }

    @Override
    public List<Site> sites() {
      return List.of(
          Site.SPILL,
          Site.STATE,
          Site.WAREHOUSE,
          Site.JOURNAL,
          Site.JOURNAL,
          Site.CATALOG,
          Site.DORIS,
          Site.DORIS);
    }

    @Override
    public void run(Resources resources) {
      if (troubled) {
        doris.stir(random);
      }
      newEnough.add(List.copyOf(table.rows));
      // Another writer can get in only before one of the commits of tags.
      world.network.expect(
          swap -> {
            newEnough.add(List.copyOf(table.rows));
            return () -> {};
          });
      DeliveryOptions options =
          DeliveryOptions.builder()
              .chunkSize(new ByteSize(random.nextBoolean() ? world.model.scaled(512) : 65_536))
              .maxWindowRows(world.model.scaled(random.nextInt(4) == 0 ? 10 : 1000))
              .fullReload(reloading.contains(table))
              .trustState(trusted.contains(table))
              .build();
      deliverer(resources).deliver(table.name, doris.sink(table, random), options, Progress.NONE);
    }

    @Override
    public boolean wasHindered() {
      return doris.hasHindered();
    }

    @Override
    public boolean answer(SluiceException refusal) {
      if (refusal.code() == ErrorCode.STATE_STALE) {
        return doris.hasForgotten() && trusted.add(table);
      } else if (refusal.code() == ErrorCode.FULL_RELOAD_NEEDED) {
        return table.expiredByOthers && reloading.add(table);
      } else if (refusal.code() == ErrorCode.DDL_NEEDED) {
        return refusal.getMessage().contains(DorisTrouble.CANCELLED);
      }
      List<String> labels =
          LABEL.matcher(refusal.getMessage()).results().map(MatchResult::group).toList();
      if (refusal.code() != ErrorCode.LOAD_IN_DOUBT
          || !labels.stream().allMatch(doris::leavesInDoubt)) {
        return false;
      }
      labels.forEach(label -> deliverer(world.newResources()).settle(label, doris.isLoaded(label)));
      return true;
    }

    @Override
    public void check(boolean succeeded) {
      doris.calm();
      assertThat(doris.violations()).isEmpty();
      Optional<Cursor> cursor =
          deliverer(world.newResources()).status().stream()
              .filter(status -> status.source().equals(table.name.toString()))
              .filter(status -> !status.hasUnfinishedWindow())
              .findFirst()
              .flatMap(DeliveryStatus::cursor);
      if (succeeded) {
        trusted.remove(table);
        reloading.remove(table);
        assertThat(cursor).as("the cursor, with no window open").isPresent();
        assertThat(newEnough).as("recent states").contains(table.rowsAt(cursor.get().snapshotId()));
      }
      // A window that has given way to a reload leaves the target in between.
      if (cursor.isPresent() && !reloading.contains(table)) {
        Model.assertSame(
            "Doris's " + table.name, doris.rows(table), table.rowsAt(cursor.get().snapshotId()));
      }
    }

    @Override
    public String toString() {
      return "deliver " + table.name + (reloading.contains(table) ? ", reloading" : "");
    }
  }

  @Override
  public void close() {
    doris.close();
  }
}
