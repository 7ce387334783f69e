package dev.sluice.maintain.internal;

import dev.sluice.lake.internal.Listing;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.lake.internal.SluiceFolder;
import dev.sluice.load.internal.history.LoadStore;
import dev.sluice.load.internal.history.LoadStoreUpkeep;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Removes the conflicts of old loads, and old history pages that later ones repeat. */
record LoadRecords(Table table, LoadStore store, Tally tally) {
  private static final Pattern RECORD =
      Pattern.compile(
          "[-\\p{XDigit}]{36}-conflicts\\.jsonl|load-[-\\p{XDigit}]{36}-history\\.json");

  /**
   * What nothing names may be a running load's, so it must be as old as an orphan too.
   *
   * @param ownsFolder whether the table's folder can be listed, and is its alone
   */
  void prune(@Nullable Duration asked, Instant orphansBefore, boolean ownsFolder)
      throws IOException {
    Instant oldest =
        Instant.now().minus(asked != null ? asked : LoadStoreUpkeep.conflictsKept(table));
    Set<String> kept = new LoadStoreUpkeep(store).prune(oldest, orphansBefore);
    if (!ownsFolder) {
      return;
    }
    Listing.forEach(
        table.io(),
        SluiceFolder.of(table).location(SluiceFolder.link("")),
        (location, written) -> {
          String name = Listing.nameOf(location);
          if (RECORD.matcher(name).matches()
              && !kept.contains(SluiceFolder.link(name))
              && written.isBefore(oldest)
              && written.isBefore(orphansBefore)) {
            table.io().deleteFile(location);
            tally.filesRemoved++;
          }
        });
  }

  /** Loads remove old conflicts too, so the table remembers a time longer than theirs. */
  static Duration tellLoads(PendingCommit pending, Duration asked) {
    Duration kept = Collections.max(List.of(asked, LoadStoreUpkeep.CONFLICTS_KEPT));
    if (!kept.equals(LoadStoreUpkeep.conflictsKept(pending.table()))) {
      pending.setProperties(Map.of(LoadStoreUpkeep.KEEP_CONFLICTS, Long.toString(kept.toMillis())));
    }
    return kept;
  }
}
