package dev.sluice.load.internal.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.spill.SpillArea;
import dev.sluice.lake.Lake;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.lake.internal.NewFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files that a load has written into a table and not committed: a line with their {@link
 * FileOwner}, then a line for each.
 *
 * <p>A journal may be a copy from before its load's commit, so it is never believed by itself. Its
 * files are reused or deleted only once the table has shown that it never took them. Otherwise they
 * are left: an orphan wastes space and harms nothing.
 */
final class FileJournal implements NewFiles.Journal {
  private static final Logger LOG = LoggerFactory.getLogger(FileJournal.class);

  private static final Duration RESUMABLE = Duration.ofHours(12);

  private final Lake lake;
  private final Path file;
  private final Path offered;
  private FileIO io = new LocalFileIO();

  /** Whether this process began the journal or has checked it, and so owns any history page. */
  private boolean adopted;

  FileJournal(Lake lake, SpillArea area) {
    this.lake = lake;
    this.file = area.resolve("uncommitted.jsonl");
    this.offered = area.resolve("offered.jsonl");
  }

  /** Says how to reach the files of a table that does not exist yet, if they are not local. */
  void reachFilesWith(FileIO tableIo) {
    io = tableIo;
  }

  /** Starts a journal, where there is none. */
  void begin(FileOwner owner) throws IOException {
    Files.writeString(file, Json.text(owner) + "\n", StandardOpenOption.CREATE_NEW);
    adopted = true;
  }

  /**
   * Goes on with the journal, if it is this load's, uncommitted, for this table's location, and so
   * young that its files cannot be taken for orphans before they are committed.
   */
  boolean resume(String loadId, Table table) throws IOException {
    FileOwner owner = provenOwner();
    return owner != null
        && owner.loadId().equals(loadId)
        && owner.location().equals(table.location())
        && Files.getLastModifiedTime(file).toInstant().plus(RESUMABLE).isAfter(Instant.now());
  }

  @Override
  public synchronized void creating(String location) throws IOException {
    Files.writeString(file, Json.text(location) + "\n", StandardOpenOption.APPEND);
  }

  /** Durably puts the files beyond deleting, before a commit is offered them. */
  void setAside() throws IOException {
    Files.move(file, offered, ATOMIC_MOVE);
    LocalFiles.syncDirectory(LocalFiles.parent(file));
  }

  /** Takes the files back from a commit that the catalog has refused. */
  void takeBack() throws IOException {
    Files.move(offered, file, ATOMIC_MOVE);
  }

  /** Ends the journal, and deletes its files if they are certainly in no commit. */
  void discard() throws IOException {
    if (provenOwner() != null) {
      delete(location -> true);
    }
    Files.deleteIfExists(file);
    adopted = false;
  }

  /**
   * Removes what tries at a commit wrote beside the load's data files and manifests. For a journal
   * that was just begun, resumed or taken back.
   */
  void discardExcept(String loadId) throws IOException {
    delete(location -> !location.startsWith(loadId, location.lastIndexOf('/') + 1));
  }

  /** The journal's owner, if there is one and no commit can have taken its files. */
  private @Nullable FileOwner provenOwner() {
    if (!Files.exists(file)) {
      return null;
    }
    try (BufferedReader lines = open()) {
      byte[] first = Objects.requireNonNullElse(lines.readLine(), "").getBytes(UTF_8);
      FileOwner owner =
          Json.readVersioned(first, FileOwner.class, FileOwner.FORMAT, file.toString());
      if (!owner.belongsTo(lake.catalog())) {
        return null;
      }
      Table table = lake.find(owner.table()).orElse(null);
      if (table != null) {
        io = table.io();
      }
      adopted = owner.isDisownedBy(table) && (adopted || !owner.hasHistoryPage(io));
      return adopted ? owner : null;
    } catch (IOException | RuntimeException e) {
      LOG.debug("Cannot tell whether the files in {} were committed", file, e);
      return null;
    }
  }

  private void delete(Predicate<String> unwanted) throws IOException {
    try (BufferedReader lines = open()) {
      lines.lines().skip(1).forEach(line -> deleteIf(unwanted, line));
    }
  }

  private void deleteIf(Predicate<String> unwanted, String line) {
    try {
      String location = Json.read(line.getBytes(UTF_8), String.class);
      if (unwanted.test(location)) {
        io.deleteFile(location);
      }
    } catch (IOException | RuntimeException e) {
      // A torn line, or a file out of reach.
      LOG.debug("Left an uncommitted file: {}", line, e);
    }
  }

  private BufferedReader open() throws IOException {
    return new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8));
  }
}
