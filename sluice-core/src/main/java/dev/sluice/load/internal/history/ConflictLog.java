package dev.sluice.load.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.lake.internal.SluiceFolder;
import dev.sluice.lake.internal.StateTables;
import dev.sluice.load.Conflict;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/** One load's conflicts, as a document with a row of JSON for each. Written only if any. */
public final class ConflictLog implements Closeable {
  /** The table property with the time before which loads no longer have their conflicts. */
  static final String KEPT_SINCE = "sluice.conflicts-since";

  static final String SUFFIX = "-conflicts.jsonl";

  private static final int FILE_FORMAT = 1;

  private final LoadStore store;
  private @Nullable String link;
  private StateTables.@Nullable Writer out;

  private record Header(int format) {}

  public ConflictLog(LoadStore store) {
    this.store = store;
  }

  public void add(ConflictRecord conflict) throws IOException {
    if (out == null) {
      link = SluiceFolder.link(UUID.randomUUID() + SUFFIX);
      out = store.newDocument(link);
    }
    out.add(Json.text(conflict));
  }

  Optional<DataFile> finish() throws IOException {
    return out == null ? Optional.empty() : Optional.of(out.finish());
  }

  public @Nullable String link() {
    return link;
  }

  @Override
  public void close() throws IOException {
    if (out != null) {
      out.close();
    }
  }

  static Instant keptSince(Table table) {
    return Optional.ofNullable(table.properties().get(KEPT_SINCE))
        .map(Instant::parse)
        .orElse(Instant.MIN);
  }

  /** The conflicts of every load that counts in the table and has kept them, oldest first. */
  public static CloseableIterable<Conflict> read(LoadStore store) throws IOException {
    Deque<LoadRecord> loads = new ArrayDeque<>();
    Instant since = keptSince(store.table());
    LoadHistory.of(store)
        .visitNewestFirst(
            load -> {
              if (load.conflicts() != null && !Instant.parse(load.time()).isBefore(since)) {
                loads.push(load);
              }
              return true;
            });
    return CloseableIterable.transform(
        CloseableIterable.concat(
            CloseableIterable.transform(
                CloseableIterable.withNoopClose(loads),
                load -> Failures.explaining(() -> rows(store, load)))),
        json -> Failures.explaining(() -> Json.read(json.getBytes(UTF_8), ConflictRecord.class)));
  }

  private static CloseableIterable<String> rows(LoadStore store, LoadRecord load)
      throws IOException {
    String link = Objects.requireNonNull(load.conflicts());
    Optional<CloseableIterable<String>> rows = store.rows(link);
    try {
      return rows.isPresent() ? rows.get() : lines(SluiceFolder.of(store.table()).file(link));
    } catch (NotFoundException e) {
      throw new SluiceException(
          ErrorCode.HISTORY_UNKNOWN,
          "The conflicts of the load at %s are missing from %s. Restore them, or give up those of that age with: sluice maintain %s --keep-conflicts %ds"
              .formatted(
                  load.time(),
                  store.name(),
                  store.tableName(),
                  Duration.between(Instant.parse(load.time()), Instant.now()).toSeconds()),
          e);
    }
  }

  /** The conflicts in a file that has yet to be moved: JSON lines, after one with the format. */
  static CloseableIterable<String> lines(InputFile file) throws IOException {
    try (Closer undo = new Closer()) {
      BufferedReader lines =
          undo.add(new BufferedReader(new InputStreamReader(file.newStream(), UTF_8)));
      Json.readVersioned(
          Objects.requireNonNullElse(lines.readLine(), "").getBytes(UTF_8),
          Header.class,
          FILE_FORMAT,
          file.location());
      Iterator<String> once = lines.lines().iterator();
      return CloseableIterable.combine(() -> once, undo.transfer());
    }
  }
}
