package dev.sluice.ingest.internal.files;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Reads a stream to its end. */
public final class StreamFeed implements Feed.Input {
  /** Each stream that cannot be replayed has its own range of lines, all in one lane. */
  private static final int LINE_BITS = 40;

  private static final String UNNAMED = "stream";

  private final Pipe pipe;

  /** Null if the stream resumes. */
  private final @Nullable StreamStarts starts;

  private StreamFeed(Pipe pipe, @Nullable StreamStarts starts) {
    this.starts = starts;
    this.pipe = pipe;
  }

  public static void run(Feed feed, Failures.Attempt<InputStream> stream, String name)
      throws IOException {
    Ingestion ingestion = feed.ingestion;
    boolean resumes = ingestion.options().sourceId().isPresent();
    if (!resumes) {
      ingestion
          .progress()
          .note(
              "Warning: with no --source-id, Sluice cannot resume "
                  + name
                  + ", and takes all of it as new.");
    }
    long base = resumes ? 0 : feed.startStream() << LINE_BITS;
    StreamStarts starts = resumes ? null : new StreamStarts(feed, name, base);
    InputPositions lane =
        resumes
            ? new InputPositions(
                InputPositions.ONLY, ingestion.savedPositions().get(InputPositions.ONLY), 0)
            : new InputPositions(UNNAMED, null, base);
    Runnable whenQuiet =
        () -> {
          feed.decoders.settle();
          feed.commitIfDue();
        };
    ingestion.progress().stage("read", 0, Progress.Unit.BYTES);
    try (Pipe pipe =
        new Pipe(
            () -> feed.settings.text(stream.run(), name),
            ingestion.progress()::advance,
            whenQuiet)) {
      Buffer start = new Buffer(0);
      Optional<Layout> layout = Layout.read(pipe, name, feed.settings, false, start);
      pipe.awaitBacklog();
      Text text = new Text(pipe, name, 1, null).after(start);
      try (Decoders.Opened opened = feed.decoders.open(text, layout.orElseThrow())) {
        feed.read(opened.records(), name, lane, 0, new StreamFeed(pipe, starts));
      }
      feed.decoders.settle();
      feed.checkEnd(name, lane);
    } catch (InterruptedIOException stopped) {
      if (!Thread.currentThread().isInterrupted()) {
        throw stopped;
      } else if (!resumes) {
        feed.decoders.settle();
      }
    }
  }

  /** Ctrl-C also stops the writer, in the middle of a line, and may reach it first. */
  @Override
  public boolean takesUnfinished(TextRecord.Ending ending) {
    return !pipe.isStopping() && Feed.pause(Duration.ofMillis(200));
  }

  @Override
  public void checkNew(TableIdentifier table) {
    if (starts != null) {
      starts.checkNew(table);
    }
  }

  @Override
  public boolean sent(Position position) {
    return starts == null || starts.sent(position);
  }

  @Override
  public boolean isStopped() {
    return false;
  }
}
