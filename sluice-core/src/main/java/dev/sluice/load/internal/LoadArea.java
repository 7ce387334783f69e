package dev.sluice.load.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.SluiceException;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Json;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.spill.SpillArea;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.lake.internal.NewFiles;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A table's scratch space for loading: the checkpoint, each stage's sorters, and a journal of the
 * files written into the table and not yet committed. One load holds it at a time, so loads into
 * one table from one machine take turns.
 */
final class LoadArea implements NewFiles.Journal, Closeable {
  /** How long another table's finished stages wait for their command to be run again. */
  private static final Duration KEPT_FOR = Duration.ofDays(1);

  private static final String CHECKPOINT = "checkpoint.json";
  private static final String JOURNAL = "uncommitted.jsonl";

  private final SpillArea area;
  private FileIO io = new LocalFileIO();
  private @Nullable Checkpoint checkpoint;

  private LoadArea(SpillArea area) throws IOException {
    this.area = area;
    Path file = area.resolve(CHECKPOINT);
    try {
      this.checkpoint =
          Files.exists(file)
              ? Json.readVersioned(
                  Files.readAllBytes(file), Checkpoint.class, Checkpoint.FORMAT, file.toString())
              : null;
    } catch (IOException | SluiceException unreadable) {
      // It may have said that the journal's files were committed, so they are left alone.
      area.clear();
    }
  }

  /** Takes the table's area, and clears away what dead processes have left in the others. */
  static LoadArea acquire(Path spillDirectory, String table, Runnable onWait) throws IOException {
    try (Closer undo = new Closer()) {
      LoadArea own =
          new LoadArea(undo.add(SpillArea.acquire(spillDirectory, "load " + table, onWait)));
      SpillArea.sweep(
          spillDirectory,
          abandoned -> {
            LoadArea other = new LoadArea(abandoned);
            if (other.checkpoint == null || other.isStale()) {
              other.delete();
            }
          });
      undo.transfer();
      return own;
    }
  }

  private boolean isStale() throws IOException {
    return Files.getLastModifiedTime(area.resolve(CHECKPOINT))
        .toInstant()
        .plus(KEPT_FOR)
        .isBefore(Instant.now());
  }

  /** Says how to reach the table's files. Until then, only local ones can be removed. */
  void reachFilesWith(FileIO tableIo) {
    io = tableIo;
  }

  Path folder(String name) {
    return area.resolve(name);
  }

  @Nullable Checkpoint checkpoint() {
    return checkpoint;
  }

  Checkpoint save(Checkpoint reached) throws IOException {
    LocalFiles.replace(area.resolve(CHECKPOINT), Json.write(reached));
    checkpoint = reached;
    return reached;
  }

  @Override
  public synchronized void creating(String location) throws IOException {
    Files.writeString(
        area.resolve(JOURNAL),
        Json.text(location) + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  /** Goes back to before anything was written into the table. */
  void discardFiles() throws IOException {
    Path journal = area.resolve(JOURNAL);
    if (checkpoint != null && checkpoint.offered()) {
      // Files that were handed to a commit are never deleted. They are forgotten, for good, first.
      Files.deleteIfExists(journal);
      LocalFiles.syncDirectory(LocalFiles.parent(journal));
    }
    if (checkpoint != null && checkpoint.written() != null) {
      save(checkpoint.withDetection(checkpoint.detectedAt()));
    }
    deleteJournalled(location -> true);
    Files.deleteIfExists(journal);
  }

  /** Removes what earlier tries at a commit wrote beside this load's data files and manifests. */
  void discardFilesExcept(String loadId) throws IOException {
    deleteJournalled(location -> !location.startsWith(loadId, location.lastIndexOf('/') + 1));
  }

  private void deleteJournalled(Predicate<String> unwanted) throws IOException {
    Path journal = area.resolve(JOURNAL);
    if (!Files.exists(journal)) {
      return;
    }
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(Files.newInputStream(journal), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        try {
          String location = Json.read(line.getBytes(UTF_8), String.class);
          if (unwanted.test(location)) {
            io.deleteFile(location);
          }
        } catch (IOException | RuntimeException e) {
          // A torn line, or a file out of reach. An orphan wastes space and harms nothing.
          LoggerFactory.getLogger(LoadArea.class).debug("Left an uncommitted file: {}", line, e);
        }
      }
    }
  }

  /** Goes back to the very start. */
  void clear() throws IOException {
    if (checkpoint != null && checkpoint.offered()) {
      discardFiles();
    }
    // Without saving a checkpoint, which a full disk would refuse.
    Files.deleteIfExists(area.resolve(CHECKPOINT));
    checkpoint = null;
    discardFiles();
    area.clear();
  }

  void delete() throws IOException {
    clear();
    area.delete();
  }

  @Override
  public void close() throws IOException {
    area.close();
  }
}
