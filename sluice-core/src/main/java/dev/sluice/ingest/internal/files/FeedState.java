package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.ingest.internal.debezium.DecoderState;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the checkpoint keeps beside the positions.
 *
 * @param streams how many streams that cannot be replayed have been started
 * @param files by lane, each file as it was when it was read to its end
 * @param events what decoding Debezium's events remembers. Format 1 has none
 */
record FeedState(
    int format,
    String kind,
    long streams,
    Map<String, Seen> files,
    @Nullable Map<String, DecoderState.Saved> events) {
  private static final int FORMAT = 2;
  private static final String KIND = "files";

  /** A file's size, its time of change in nanoseconds, and the line of its last record. */
  record Seen(long size, long modified, long line) {
    boolean looksLike(Seen other) {
      return size == other.size && modified == other.modified;
    }
  }

  /** Its map of files can be changed. */
  static FeedState read(Optional<String> saved) throws IOException {
    if (saved.isEmpty()) {
      return new FeedState(FORMAT, KIND, 0, new TreeMap<>(), null);
    } else if (!saved.get().contains("\"kind\":\"" + KIND + "\"")) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "That --source-id belongs to a source of another kind. Choose a new one.");
    }
    FeedState state =
        Json.readVersioned(
            saved.get().getBytes(UTF_8), FeedState.class, FORMAT, "The checkpoint of these files");
    return new FeedState(
        FORMAT, KIND, state.streams(), new TreeMap<>(state.files()), state.events());
  }

  FeedState withNextStream() {
    return new FeedState(format, kind, streams + 1, files, events);
  }

  FeedState with(Map<String, DecoderState.Saved> decoded) {
    return new FeedState(format, kind, streams, files, decoded);
  }
}
