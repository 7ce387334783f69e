package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.bytes.Damage;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Reads a file, or those of a folder: once, or whenever they change. */
public final class FileRounds {
  private static final Duration LEAST_PAUSE = Duration.ofMillis(200);

  /** In a large folder, looking for changes takes no more than this share of the time. */
  private static final int PAUSE_PER_LOOK = 10;

  private final Feed feed;
  private final Path root;
  private final SourceFiles listing;
  private final boolean follow;
  private final Map<String, GrowingFile> files = new HashMap<>();
  private final Repeats repeats;

  /** The lanes of the files that were there at the last look. */
  private Set<String> present = Set.of();

  /** A compressed file or a quoted field that has not ended yet. Later files wait for it. */
  private @Nullable GrowingFile blocker;

  private record Found(GrowingFile file, BasicFileAttributes attributes) {}

  public FileRounds(Feed feed, Path root) {
    this.feed = feed;
    this.root = root;
    this.repeats = new Repeats(feed);
    this.listing = new SourceFiles(feed, root);
    this.follow = feed.ingestion.options().follow();
  }

  public void run() throws IOException {
    try (listing) {
      feed.ingestion.checkTablesHaveEarlierEvents();
      readRounds();
    }
  }

  private void readRounds() throws IOException {
    List<Found> found = look();
    if (found.isEmpty()
        && !follow
        && !Thread.currentThread().isInterrupted()
        && feed.ingestion.savedPositions().isEmpty()) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          root + " holds no data files. Check the path, and any --format.");
    }
    long bytes =
        found.stream()
            .filter(each -> each.file().hasChanged(each.attributes()))
            .mapToLong(each -> each.attributes().size())
            .sum();
    feed.ingestion.progress().stage("read", follow ? 0 : bytes, Progress.Unit.BYTES);
    read(found);
    if (!follow) {
      settle(found);
      return;
    }
    boolean caughtUp = false;
    Duration pause = LEAST_PAUSE;
    while (Feed.pause(pause)) {
      long started = System.nanoTime();
      found = look();
      pause = LEAST_PAUSE.plusNanos((System.nanoTime() - started) * PAUSE_PER_LOOK);
      if (!read(found)) {
        settle(found);
        if (!caughtUp) {
          feed.commit();
          caughtUp = true;
        }
      }
      feed.commitIfDue();
    }
  }

  private void settle(List<Found> found) {
    if (!Thread.currentThread().isInterrupted()) {
      feed.decoders.settle();
      found.forEach(each -> feed.checkEnd(each.file().name, each.file().lane));
    }
  }

  /**
   * The files, with those that were begun before first: one that was replaced must be refused
   * before its successor is read.
   */
  private List<Found> look() throws IOException {
    List<Found> found = new ArrayList<>();
    for (SourceFiles.File listed : listing.list()) {
      try {
        BasicFileAttributes attributes =
            Files.readAttributes(listed.path(), BasicFileAttributes.class);
        GrowingFile file =
            files.computeIfAbsent(listed.lane(), lane -> new GrowingFile(feed, this, listed));
        file.path = listed.path();
        found.add(new Found(file, attributes));
      } catch (NoSuchFileException e) {
        listing.note("Skipped " + listed.name() + ": it has gone.");
      }
    }
    found.sort(Comparator.comparing(each -> each.file().lane.last() == null));
    return found;
  }

  /** Returns whether any had changed. */
  private boolean read(List<Found> found) throws IOException {
    boolean any = false;
    present = found.stream().map(each -> each.file().lane.name).collect(Collectors.toSet());
    Map<FeedState.Seen, String> gone = gone();
    GrowingFile unfinished = null;
    for (Found each : found) {
      GrowingFile file = each.file();
      if (file.isStopped()) {
        break;
      } else if (unfinished != null
          && file.lane.last() == null
          && file.hasChanged(each.attributes())) {
        // Taken later, the line would undo this file's changes.
        if (follow) {
          break;
        }
        throw new SluiceException(
            ErrorCode.BAD_EVENT,
            "The last line of %s is unfinished, and %s must wait for it. Finish the line, or remove it."
                .formatted(unfinished.name, file.name));
      } else if (file.hasChanged(each.attributes())) {
        any = true;
        checkNotRenamed(each, gone);
        if (file.lane.last() == null) {
          repeats.checkNotRotated(file);
        }
        blocker = file.equals(blocker) ? null : blocker;
        read(each);
      } else {
        file.noteIfStalled(each.attributes());
      }
      unfinished = file.isUnfinished() ? file : unfinished;
      if (file.equals(blocker)) {
        break;
      }
    }
    return any;
  }

  private void read(Found each) throws IOException {
    try {
      each.file().read(each.attributes());
    } catch (InputRecords.OpenQuote | SluiceException e) {
      SluiceException refusal = Failures.explain(e);
      if (!follow || !(e instanceof InputRecords.OpenQuote || Damage.caused(refusal))) {
        throw refusal;
      }
      blocker = each.file();
      each.file().stall("Waiting, in case it is still being written: " + refusal.rawMessage());
    }
  }

  /** The lanes of the files that have left the folder, by their sizes and times. */
  private Map<FeedState.Seen, String> gone() {
    Map<FeedState.Seen, String> gone = new HashMap<>();
    feed.state()
        .files()
        .forEach(
            (lane, seen) -> {
              if (seen.line() > 0 && !present.contains(lane) && !lane.equals(InputPositions.ONLY)) {
                gone.put(new FeedState.Seen(seen.size(), seen.modified(), 0), lane);
              }
            });
    return gone;
  }

  void checkNew(GrowingFile file, TableIdentifier table) throws IOException {
    long size = Files.size(file.path);
    Map<String, FeedState.Seen> seen = feed.state().files();
    repeats.checkNew(
        file,
        table,
        lane ->
            !present.contains(lane) || (seen.containsKey(lane) && seen.get(lane).size() == size));
  }

  /** A file is known by its name, so under another its events would be applied again. */
  private void checkNotRenamed(Found each, Map<FeedState.Seen, String> gone) {
    String lane = gone.get(each.file().describe(each.attributes()));
    if (lane != null) {
      throw new SluiceException(
          ErrorCode.ALREADY_LOADED,
          "%s has the size and the time of %s, which was ingested and has gone. If it was renamed, move it out of %s. If it is new, touch it."
              .formatted(
                  each.file().name, lane.substring(InputPositions.IN_FOLDER.length()), root));
    }
  }
}
