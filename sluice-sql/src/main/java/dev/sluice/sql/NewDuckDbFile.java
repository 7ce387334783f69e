package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Makes a database appear whole or not at all. DuckDB creates a file and then writes its three
 * headers, and cannot open what a crash or a full disk leaves in between.
 */
final class NewDuckDbFile {
  /** As many as Linux follows. */
  private static final int MOST_LINKS = 40;

  private NewDuckDbFile() {}

  /**
   * Does nothing if the file exists.
   *
   * @param writer writes an empty database at the path that it is given, syncs it and closes it
   */
  static void create(Path named, Consumer<Path> writer) throws IOException {
    Path file = followLinks(named);
    Path folder = Path.of(file + ".sluice-new");
    Files.createDirectories(LocalFiles.parent(file));
    try (Closer held = new Closer()) {
      DirectoryLock lock = DirectoryLock.tryAcquire(folder).orElseThrow(() -> taken(named));
      held.add(lock::closeAndRemove);
      Path draft = folder.resolve("draft.duckdb");
      Files.deleteIfExists(draft);
      held.add(() -> Files.deleteIfExists(draft));
      if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
        writer.accept(draft);
        // The log of a deleted database must not be played into this one.
        if (Files.deleteIfExists(Path.of(file + ".wal"))) {
          LocalFiles.syncDirectory(LocalFiles.parent(file));
        }
        Files.move(draft, file);
        LocalFiles.syncDirectory(LocalFiles.parent(file));
      }
    }
  }

  /** A link may name a file that is yet to be made. */
  private static Path followLinks(Path named) throws IOException {
    Path file = named;
    for (int i = 0; i < MOST_LINKS && Files.isSymbolicLink(file); i++) {
      file = file.resolveSibling(Files.readSymbolicLink(file));
    }
    return file;
  }

  private static SluiceException taken(Path file) {
    return new SluiceException(
        ErrorCode.TARGET_FAILED,
        "Another delivery is creating " + file + ". Run again when it has finished.");
  }
}
