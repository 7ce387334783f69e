package dev.sluice.internal.io;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Ownership of a directory, which the operating system ends when the owner dies. */
public final class DirectoryLock implements Closeable {
  public static final String FILE_NAME = "lock";

  // Closing any handle on a file drops the process's POSIX lock on it, so a lock that this process
  // holds must be recognised without opening the file.
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final FileChannel channel;

  private DirectoryLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /** Creates the directory if need be, and takes it unless someone alive has it. */
  public static Optional<DirectoryLock> tryAcquire(Path directory) throws IOException {
    while (true) {
      try {
        return attempt(Files.createDirectories(directory).toRealPath().resolve(FILE_NAME));
      } catch (NoSuchFileException | FileAlreadyExistsException e) {
        // The last owner removed the directory just now, unless something else is in the way.
        if ((Files.exists(directory, LinkOption.NOFOLLOW_LINKS) && !Files.isDirectory(directory))
            || !Files.isDirectory(LocalFiles.parent(directory))) {
          throw e;
        }
      }
    }
  }

  private static Optional<DirectoryLock> attempt(Path file) throws IOException {
    if (!HELD.add(file)) {
      return Optional.empty();
    }
    try (Closer undo = new Closer()) {
      undo.add(() -> HELD.remove(file));
      Object before = Files.exists(file) ? identity(file) : null;
      FileChannel channel = undo.add(FileChannel.open(file, CREATE, WRITE));
      if (channel.tryLock() == null) {
        return Optional.empty();
      }
      // An owner deletes the file before it lets go, so the lock may be on a file with no name.
      if (!identity(file).equals(before)) {
        throw new NoSuchFileException(file.toString());
      }
      undo.transfer();
      return Optional.of(new DirectoryLock(file, channel));
    }
  }

  private static Object identity(Path file) throws IOException {
    return Objects.requireNonNullElse(
        Files.readAttributes(file, BasicFileAttributes.class).fileKey(), file);
  }

  /** Lets go, and removes the directory if nothing else is in it. */
  public void closeAndRemove() throws IOException {
    if (!channel.isOpen()) {
      return;
    }
    try {
      Files.deleteIfExists(file);
      Files.deleteIfExists(LocalFiles.parent(file));
    } catch (DirectoryNotEmptyException e) {
      // It holds someone else's files, or the next owner has already moved in.
    } finally {
      close();
    }
  }

  @Override
  public void close() throws IOException {
    if (channel.isOpen()) {
      channel.close();
      HELD.remove(file);
    }
  }
}
