package dev.sluice.internal.io;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Whole reads and writes, syncs and deletes on the local disk. */
public final class LocalFiles {
  // The JDK copies through a native buffer as large as the request, and keeps it for the thread.
  private static final int MOST_PER_CALL = 128 << 10;

  private LocalFiles() {}

  /** Reads until the range is full or the file ends, and returns the count. */
  public static int read(FileChannel file, long position, byte[] target, int from, int length)
      throws IOException {
    int done = 0;
    while (done < length) {
      int step = Math.min(length - done, MOST_PER_CALL);
      int count = file.read(ByteBuffer.wrap(target, from + done, step), position + done);
      if (count < 0) {
        break;
      }
      done += count;
    }
    return done;
  }

  /** Writes the whole range. A failure names the path, which the JDK's message leaves out. */
  public static void write(
      FileChannel file, Path path, long position, byte[] source, int from, int length)
      throws IOException {
    try {
      for (int done = 0; done < length; ) {
        int step = Math.min(length - done, MOST_PER_CALL);
        done += file.write(ByteBuffer.wrap(source, from + done, step), position + done);
      }
    } catch (IOException e) {
      throw located(path, e);
    }
  }

  /** Adds the path to an error from the operating system. */
  public static IOException located(Path path, IOException error) {
    if (error instanceof FileSystemException || error.getMessage() == null) {
      return error;
    }
    IOException located = new FileSystemException(path.toString(), null, error.getMessage());
    located.initCause(error);
    return located;
  }

  /** Replaces a small file so that a crash leaves the old contents or the new. */
  public static void replace(Path path, byte[] contents) throws IOException {
    Path temporary = path.resolveSibling(path.getFileName() + ".tmp");
    try (FileChannel file = FileChannel.open(temporary, CREATE, WRITE, TRUNCATE_EXISTING)) {
      write(file, temporary, 0, contents, 0, contents.length);
      file.force(true);
    }
    Files.move(temporary, path, ATOMIC_MOVE);
    syncDirectory(parent(path));
  }

  public static Path parent(Path path) {
    return requireNonNull(path.toAbsolutePath().getParent());
  }

  /** Makes the directory's list of names survive a power cut. */
  public static void syncDirectory(Path directory) throws IOException {
    try (FileChannel entries = FileChannel.open(directory, READ)) {
      entries.force(true);
    }
  }

  /** The entries of a directory, or none if it does not exist. */
  public static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  /**
   * The files in a folder and its subfolders, in natural order, but none under a name with a
   * leading dot.
   */
  public static List<Path> visibleUnder(Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    collect(folder, files, new HashSet<>());
    return files;
  }

  private static void collect(Path folder, List<Path> files, Set<Path> visited) throws IOException {
    if (!visited.add(folder.toRealPath())) {
      return;
    }
    List<Path> entries = new ArrayList<>(list(folder));
    entries.removeIf(entry -> entry.getFileName().toString().startsWith("."));
    entries.sort(
        Comparator.comparing(entry -> entry.getFileName().toString(), NaturalOrder::compare));
    for (Path entry : entries) {
      if (Files.isDirectory(entry)) {
        collect(entry, files, visited);
      } else {
        files.add(entry);
      }
    }
  }

  /** Deletes a file, or a directory and all it holds. Links are removed, not followed. */
  public static void deleteTree(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      for (Path entry : list(path)) {
        deleteTree(entry);
      }
    }
    Files.deleteIfExists(path);
  }
}
