package dev.sluice.load.internal.duplicates;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.load.OnDuplicate;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;

/** Decides the fate of the rows that share a key, in parallel ranges of the sorted keys. */
public record Resolution(
    OnDuplicate action, long mostRecords, int keys, LoadMemory memory, Progress progress) {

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
    // A cut has no row id, so it never divides a group.
    KeyRange.forEach(
        "duplicates",
        inputKeys,
        memory.threads(),
        key -> key.length - Long.BYTES,
        () -> new KeyGroups(existingKeys.newIterator(), resolvers.get(), action, progress));
  }
}
