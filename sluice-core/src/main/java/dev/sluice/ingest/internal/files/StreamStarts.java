package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.BaseIngestion;
import dev.sluice.ingest.internal.Origins;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Tells when a stream that cannot resume is sent again to a table with no key. It compares the
 * stream's first lines with those of the latest streams, and no commit is due until that is done.
 */
final class StreamStarts {
  private static final String KIND = "stream";
  private static final int LINES = 1000;
  private static final int MOST_STREAMS = 100;

  private final Feed feed;
  private final String name;
  private final long base;
  private final Map<String, String> starts;

  /** By the hash of its start, where each earlier stream's lines are counted from. */
  private final Map<Long, Long> earlier = new HashMap<>();

  private long lastLineToCompare;

  /** The base of the stream that this one repeats, or 0. */
  private long repeated;

  private @Nullable TableIdentifier keyless;

  /** The base is what this stream adds to its lines. */
  StreamStarts(Feed feed, String name, long base) {
    this.feed = feed;
    this.name = name;
    this.base = base;
    this.starts = ((BaseIngestion) feed.ingestion).origins().notes(KIND);
    List<String> oldestFirst = List.copyOf(starts.keySet());
    oldestFirst.subList(0, Math.max(0, oldestFirst.size() - MOST_STREAMS)).forEach(starts::remove);
    for (String start : starts.values()) {
      long[] parts = Arrays.stream(start.split(" ")).mapToLong(Long::parseLong).toArray();
      earlier.put(parts[2], parts[0]);
      lastLineToCompare = Math.max(lastLineToCompare, parts[1]);
    }
  }

  /** The stream has a row for this table. */
  void checkNew(TableIdentifier table) {
    if (!feed.isKeyless(table)) {
      return;
    }
    keyless = table;
    // A stream's start is stored before its rows are, which a failure may have kept out.
    if (repeated > 0
        && feed.lake.hasRows(table)
        && feed.lake.reached(table).values().stream().anyMatch(last -> last.major() > repeated)) {
      feed.abandon();
      throw new SluiceException(
          ErrorCode.ALREADY_LOADED,
          "%s starts as an earlier stream did, and would double the rows of %s, which has no key. If the rows are meant to come again, name this stream with --source-id."
              .formatted(name, table));
    }
  }

  /** Hears of a row that was passed on, and returns whether the comparing is over. */
  boolean sent(Position position) {
    long line = position.major() - base;
    if (line > LINES) {
      return true;
    }
    repeated = earlier.getOrDefault(position.minor(), repeated);
    if (keyless != null && earlier.containsKey(position.minor())) {
      checkNew(keyless);
    }
    if (keyless != null) {
      starts.put(
          Origins.note(KIND, HexFormat.of().toHexDigits(base)),
          base + " " + line + " " + position.minor());
    }
    return line >= lastLineToCompare;
  }
}
