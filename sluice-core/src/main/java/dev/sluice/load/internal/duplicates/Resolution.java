package dev.sluice.load.internal.duplicates;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.load.OnDuplicate;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Decides the fate of the rows that share a key, in parallel ranges of the sorted keys. */
public record Resolution(
    OnDuplicate action, long mostRecords, int keys, LoadMemory memory, Progress progress) {
  private static final int RANGES_PER_THREAD = 4;

  /**
   * Leaves the {@link Losers} in the sorters. Under ERROR it returns the first duplicate instead.
   *
   * @param withCauses see {@link Losers#DISPLACED}
   */
  public Optional<Losers.Loss> run(
      long rows,
      ExternalSorter inputKeys,
      ExternalSorter existingKeys,
      Sorters sorters,
      boolean withCauses)
      throws IOException {
    progress.stage("duplicates", rows * keys, Progress.Unit.ROWS);
    try (MemoryBudget.Reservation reserved =
        memory.reserve(memory.share(Share.FIRST_CONFLICTS), "choosing conflicts to record")) {
      Losers losers =
          new Losers(
              sorters,
              memory,
              new FirstIds(mostRecords, memory.share(Share.FIRST_CONFLICTS)),
              withCauses);
      FirstDuplicate first = new FirstDuplicate();
      if (action == OnDuplicate.ERROR) {
        scan(inputKeys, existingKeys, () -> first);
      } else if (action == OnDuplicate.IGNORE && keys > 1) {
        IgnoreChains chains = new IgnoreChains(sorters, memory);
        scan(inputKeys, existingKeys, chains::newCollector);
        chains.replay(losers, mostRecords);
      } else {
        scan(inputKeys, existingKeys, () -> new GroupResolver(action, losers.newWriter()));
      }
      losers.sort();
      return first.found();
    }
  }

  private void scan(
      ExternalSorter inputKeys, ExternalSorter existingKeys, Supplier<Resolver> resolvers)
      throws IOException {
    List<byte[]> starts = KeyGroups.rangeStarts(inputKeys, memory.threads() * RANGES_PER_THREAD);
    Workers.Shared<Integer> ranges =
        new Workers.Shared<>(IntStream.range(0, starts.size()).iterator());
    Workers.run(
        "duplicates",
        Math.min(memory.threads(), starts.size()),
        () -> {
          try (KeyGroups groups = new KeyGroups(inputKeys, existingKeys, action, progress);
              Resolver resolver = resolvers.get()) {
            for (Integer range = ranges.next(); range != null; range = ranges.next()) {
              groups.moveTo(
                  starts.get(range), range + 1 < starts.size() ? starts.get(range + 1) : null);
              while (groups.nextGroup()) {
                resolver.resolve(groups);
              }
            }
          }
        });
  }
}
