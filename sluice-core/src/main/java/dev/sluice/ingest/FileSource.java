package dev.sluice.ingest;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Errors;
import dev.sluice.ingest.internal.batch.BatchIngestion;
import dev.sluice.ingest.internal.files.Feed;
import dev.sluice.ingest.internal.files.FileRounds;
import dev.sluice.ingest.internal.files.StreamFeed;
import dev.sluice.ingest.internal.files.TextSettings;
import dev.sluice.internal.io.Failures;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A file, a folder or a stream of change events in JSON, CSV or JSON Lines, plain or compressed.
 *
 * <p>An event's position is its line and a hash of the text up to it. So input that has grown goes
 * on from where it stopped, and input that differs before that point is refused with {@link
 * ErrorCode#POSITION_LOST}.
 */
public final class FileSource implements EventSource {
  private final String id;
  private final EventFormat format;
  private final Reading reading;

  private interface Reading {
    void run(Feed feed) throws IOException;
  }

  private FileSource(String id, EventFormat format, Reading reading) {
    this.id = requireNonNull(id, "id");
    this.format = requireNonNull(format, "format");
    this.reading = reading;
    Errors.check(
        format.schemaRegistry().isEmpty(),
        "--format avro and --schema-registry are only for a kafka:// source.");
  }

  /**
   * A file, or the files of a folder or an archive in natural order. A named pipe is read as a
   * stream.
   */
  public static FileSource of(Path path, EventFormat format) {
    if (!Files.exists(path)) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND, path + " does not exist. Check the path.");
    } else if (Files.isDirectory(path) || Files.isRegularFile(path)) {
      return new FileSource(
          "file:" + Failures.explaining(path::toRealPath),
          format,
          feed -> new FileRounds(feed, path).run());
    }
    return new FileSource(
        "pipe:" + path.toAbsolutePath().normalize(),
        format,
        feed -> StreamFeed.run(feed, () -> new FileInputStream(path.toFile()), path.toString()));
  }

  /**
   * A stream, which is read to its end and closed. Only if the options give a source id does it
   * resume: it must then start with all that it gave before. Otherwise all of it is taken as new.
   *
   * @param name what messages call it, and its id unless the options give one
   */
  public static FileSource of(InputStream stream, String name, EventFormat format) {
    requireNonNull(stream, "stream");
    return new FileSource(name, format, feed -> StreamFeed.run(feed, () -> stream, name));
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public void run(Ingestion ingestion) throws IOException {
    if (!ingestion.options().resnapshot().isEmpty() || ingestion.options().resnapshotsAll()) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "--resnapshot is for databases. To read a file again, give it a new --source-id.");
    }
    Feed feed =
        new Feed(
            (BatchIngestion) ingestion,
            new TextSettings(
                format,
                format.delimiter,
                format.timeZone,
                ingestion.options().settings,
                ((BatchIngestion) ingestion).resources()));
    try {
      reading.run(feed);
    } catch (IOException | RuntimeException e) {
      try {
        feed.commit();
        ingestion.await();
      } catch (SluiceException later) {
        e.addSuppressed(later);
      }
      throw e;
    }
    feed.finish();
  }
}
