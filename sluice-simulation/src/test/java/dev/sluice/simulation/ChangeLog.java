package dev.sluice.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableCopy;
import dev.sluice.ingest.TableWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * A source whose log can be read again, and its ingestion. Each event must take effect once and in
 * order, and the source may be told to forget only what the tables have.
 */
final class ChangeLog {
  private final World world;
  private final List<Event> events = new ArrayList<>();

  /** For each table, the number of the first event that no commit of it has covered. */
  private final Map<ModelTable, Integer> covered = new HashMap<>();

  private int forgotten;

  /** An insert has no old row, a delete no new one, and a truncation neither. */
  private record Event(ModelTable table, Row before, Row after) {
    void applyTo(ModelTable rows) {
      if (before == null && after == null) {
        rows.rows.clear();
      } else if (before != null) {
        rows.delete(before.id());
      }
      if (after != null) {
        rows.put(after);
      }
    }

    void send(Ingestion ingestion, Position position) {
      TableWriter writer = ingestion.writer(described(table));
      if (before == null && after == null) {
        ingestion.truncate(position, table.name);
      } else if (before == null) {
        writer.insert(position, after.toRecord(Row.SCHEMA));
      } else if (after == null) {
        writer.delete(position, before.toRecord(Row.SCHEMA));
      } else {
        writer.update(position, before.toRecord(Row.SCHEMA), after.toRecord(Row.SCHEMA), Set.of());
      }
    }
  }

  ChangeLog(World world) {
    this.world = world;
  }

  private static SourceTable described(ModelTable table) {
    return SourceTable.of(table.name, Row.SCHEMA, table.key(), SourceTable.Columns.ORDERED);
  }

  /** Adds to the log, and gives a command that reads to its end. */
  Command next(SplittableRandom random) {
    for (int i = world.model.scaled(random.nextInt(4, 16)); i > 0; i--) {
      events.add(newEvent(world.model.any(random), random));
    }
    return new Ingest(world.model.scaled(random.nextInt(6, 30)));
  }

  private Event newEvent(ModelTable table, SplittableRandom random) {
    Row row = world.model.newRow(random, "event");
    int kind = table.keyed ? random.nextInt(60) : 0;
    if (kind < 30) {
      return new Event(table, null, row);
    }
    if (kind < 45) {
      return new Event(table, world.model.newRow(random, "old"), row);
    }
    // A longer log has no more truncations, or its tables would stay small.
    boolean truncates = kind == 59 && events.size() % world.model.scaled(1) == 0;
    return new Event(table, truncates ? null : row, null);
  }

  /** Gives a command that reads to the end of the log, and then copies a table again. */
  Command copyAgain(ModelTable table, SplittableRandom random) {
    return new SecondCopy(table, random.split());
  }

  List<Command> unfinished() {
    return forgotten < events.size() ? List.of(new Ingest(events.size())) : List.of();
  }

  private class Ingest implements Command {
    private final int batchSize;

    Ingest(int batchSize) {
      this.batchSize = batchSize;
    }

    @Override
    public List<Site> sites() {
      return List.of(
          Site.SPILL,
          Site.STATE,
          Site.WAREHOUSE,
          Site.WAREHOUSE,
          Site.CATALOG,
          Site.CATALOG,
          Site.CATALOG);
    }

    @Override
    public void run(Resources resources) {
      IngestOptions.Builder options =
          IngestOptions.builder()
              .formatVersion(world.formatVersion)
              .commitInterval(Duration.ofDays(1));
      if (world.partitioned) {
        options.partitionBy(null, "region");
      }
      prepare(options);
      try (Ingestion ingestion =
          new Ingester(world.lake, resources, world.disk.folder(Site.STATE))
              .open("log", options.build(), Progress.NONE)) {
        int saved = ingestion.savedState().map(Integer::parseInt).orElse(0);
        assertThat(saved).as("the event to go on from").isBetween(forgotten, events.size());
        forgotten = saved;
        while (forgotten < events.size()) {
          batch(ingestion, forgotten, Math.min(forgotten + batchSize, events.size()));
        }
        caughtUp(ingestion);
      }
    }

    void prepare(IngestOptions.Builder options) {}

    void caughtUp(Ingestion ingestion) {}

    void batch(Ingestion ingestion, int from, int to) {
      world.network.expect(
          swap -> () -> world.model.find(swap.table()).ifPresent(table -> cover(table, from, to)));
      for (int number = from; number < to; number++) {
        events.get(number).send(ingestion, new Position("log", number, 0));
      }
      ingestion.commit(Integer.toString(to), () -> forgotten = to);
      ingestion.await();
      assertThat(forgotten).as("what the source was told").isEqualTo(to);
      // Events that come to nothing need no commit. Any others must have had one.
      for (ModelTable table : world.model.tables) {
        ModelTable withAll = table.copy();
        uncovered(table, from, to).forEach(event -> event.applyTo(withAll));
        Model.assertSame("After event " + to + ", " + table.name, table.rows, withAll.rows);
      }
    }

    private void cover(ModelTable table, int from, int to) {
      uncovered(table, from, to).forEach(event -> event.applyTo(table));
      covered.merge(table, to, Math::max);
    }

    private List<Event> uncovered(ModelTable table, int from, int to) {
      int first = Math.min(to, Math.max(from, covered.getOrDefault(table, 0)));
      return events.subList(first, to).stream().filter(event -> event.table() == table).toList();
    }

    @Override
    public String toString() {
      return "ingest up to event %d, %d at a time".formatted(events.size(), batchSize);
    }
  }

  /**
   * Copies a table whose source has changed with no event. Until the copy's one commit, readers
   * must find the rows that the table had, and the log's changes to them.
   */
  private final class SecondCopy extends Ingest {
    private final ModelTable table;
    private final SplittableRandom random;

    SecondCopy(ModelTable table, SplittableRandom random) {
      super(Short.MAX_VALUE);
      this.table = table;
      this.random = random;
    }

    @Override
    void prepare(IngestOptions.Builder options) {
      options.resnapshot(table.name);
    }

    @Override
    void caughtUp(Ingestion ingestion) {
      ModelTable source = table.copy();
      source.rows.removeIf(row -> table.keyed && random.nextInt(4) == 0);
      for (int i = world.model.scaled(random.nextInt(4)); i > 0; i--) {
        source.put(world.model.newRow(random, "copied"));
      }
      TableCopy copy = ingestion.copyAgain(table.name, Map.of()).orElseThrow();
      ingestion.prepare(described(table));
      List<Row> rows = List.copyOf(source.rows);
      for (List<Row> chunk :
          List.of(rows.subList(0, rows.size() / 2), rows.subList(rows.size() / 2, rows.size()))) {
        chunk.forEach(
            row -> ingestion.writer(described(table)).insert(null, row.toRecord(Row.SCHEMA)));
        batch(ingestion, forgotten, forgotten);
        world.checkTables();
      }
      if (covered.containsKey(table)) {
        events.add(newEvent(table, random));
        events.get(forgotten).applyTo(source);
        batch(ingestion, forgotten, events.size());
        world.checkTables();
      }
      ModelTable compared = table.copy();
      world.network.expect(
          swap -> swap.table().equals(table.name) ? () -> reconcile(compared, source) : () -> {});
      copy.finish();
      world.trace.injected(table.keyed ? "copy reconciles" : "copy replaces", "");
      if (table.rows.equals(compared.rows)) {
        Model.assertSame("With no commit, " + table.name, table.rows, source.rows);
      }
    }

    /** What a rival does after the comparison stays, in the keys that the copy leaves alone. */
    private void reconcile(ModelTable compared, ModelTable source) {
      if (table.keyed) {
        compared.rows.stream()
            .filter(row -> !source.has(row.id()))
            .forEach(row -> table.delete(row.id()));
        source.rows.stream().filter(row -> !compared.rows.contains(row)).forEach(table::put);
      } else {
        table.rows.clear();
        table.rows.addAll(source.rows);
      }
    }

    @Override
    public String toString() {
      return "copy " + table.name + " again";
    }
  }
}
