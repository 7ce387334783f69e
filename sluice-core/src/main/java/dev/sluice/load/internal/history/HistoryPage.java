package dev.sluice.load.internal.history;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Json;
import dev.sluice.lake.internal.SluiceFolder;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * One immutable file of a table's load history. Each load writes a new page, which repeats the last
 * one until that is full and then points to it, so the history is neither rewritten whole nor read
 * a load at a time.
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

  static HistoryPage read(SluiceFolder folder, String link) throws IOException {
    String location = folder.location(link);
    try (InputStream in = folder.file(link).newStream()) {
      return Json.readVersioned(in.readAllBytes(), HistoryPage.class, FORMAT, location);
    } catch (NotFoundException e) {
      throw new SluiceException(
          ErrorCode.HISTORY_UNKNOWN,
          location
              + " is missing, so Sluice cannot tell which files this table has loaded. Restore it,"
              + " or name only new files and add --force.",
          e);
    }
  }

  boolean isFull() {
    return loads.stream().mapToInt(load -> load.files().size()).sum() >= MOST_FILES;
  }
}
