package dev.sluice.load.internal.history;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One immutable document of a table's load history. Each load writes a new page, which repeats the
 * last one until that is full and then points to it, so the history is neither rewritten whole nor
 * read a load at a time.
 *
 * @param loads oldest first
 * @param previous the link to the page with the loads before these
 * @param lost the link, on any page, at which the history ends because that page is missing
 * @param doubtful the ids of loads, on any page, that a rollback may have undone
 */
record HistoryPage(
    int format,
    List<LoadRecord> loads,
    @Nullable String previous,
    @Nullable String lost,
    Set<String> doubtful) {
  static final int FORMAT = 1;

  private static final int MOST_FILES = 200;

  static HistoryPage read(LoadStore store, String link) throws IOException {
    return find(store, link)
        .orElseThrow(
            () ->
                new SluiceException(
                    ErrorCode.HISTORY_UNKNOWN,
                    "The history page %s is missing, from the folder of %s and from %s, so Sluice cannot tell which files were loaded. Restore it, or name only new files and add --force."
                        .formatted(link, store.tableName(), store.name())));
  }

  static Optional<HistoryPage> find(LoadStore store, String link) throws IOException {
    byte[] json = store.page(link).orElse(null);
    return json == null
        ? Optional.empty()
        : Optional.of(
            Json.readVersioned(json, HistoryPage.class, FORMAT, link + " of " + store.tableName()));
  }

  boolean isFull() {
    return loads.stream().mapToInt(load -> load.files().size()).sum() >= MOST_FILES;
  }
}
