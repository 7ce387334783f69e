package dev.sluice.connector;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Makes the file of an embedded database appear whole or not at all. */
public final class NewFile {
  /** As many as Linux follows. */
  private static final int MOST_LINKS = 40;

  private NewFile() {}

  /**
   * Leaves a file that exists as it is.
   *
   * @param writer writes an empty database at the path that it is given, syncs it and closes it
   * @param log where a database keeps its log. One that a deleted database has left is removed
   * @throws SluiceException with {@link ErrorCode#TARGET_FAILED} if another delivery is creating it
   */
  public static void create(Path named, Consumer<Path> writer, UnaryOperator<Path> log)
      throws IOException {
    // Not the folders of a link's target: they may be missing because a disk is not mounted.
    Files.createDirectories(LocalFiles.parent(named));
    Path file = followLinks(named);
    Path folder = draftFolder(LocalFiles.parent(file).toRealPath().resolve(file.getFileName()));
    try (Closer held = new Closer()) {
      DirectoryLock lock = DirectoryLock.tryAcquire(folder).orElseThrow(() -> taken(named));
      held.add(lock::closeAndRemove);
      Path draft = folder.resolve("draft");
      removeDrafts(folder);
      held.add(() -> removeDrafts(folder));
      writer.accept(draft);
      if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
        if (Files.deleteIfExists(log.apply(file))) {
          LocalFiles.syncDirectory(LocalFiles.parent(file));
        }
        publish(draft, file);
        LocalFiles.syncDirectory(LocalFiles.parent(file));
      }
    }
  }

  private static void removeDrafts(Path folder) throws IOException {
    for (Path entry : LocalFiles.list(folder)) {
      if (!entry.endsWith(DirectoryLock.FILE_NAME)) {
        Files.deleteIfExists(entry);
      }
    }
  }

  /** Beside the file. Its name may be too long to add to. */
  private static Path draftFolder(Path file) {
    return file.resolveSibling(
        ".sluice-new-%08x".formatted(String.valueOf(file.getFileName()).hashCode()));
  }

  /** A link, unlike a move, cannot replace a file that another program has made just now. */
  private static void publish(Path draft, Path file) throws IOException {
    try {
      Files.createLink(file, draft);
    } catch (FileAlreadyExistsException theirs) {
      // That one is used.
    } catch (FileSystemException | UnsupportedOperationException noLinksHere) {
      Files.move(draft, file);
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
