package dev.sluice.internal.spill;

import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** A locked folder in the spill directory. Closing keeps its contents; {@link #delete} does not. */
public final class SpillArea implements Closeable {
  // The spill directory may be shared, as /tmp is. Nothing else in it is ever touched.
  private static final Pattern NAME = Pattern.compile("sluice-[0-9a-f]{32}");
  private static final String SCRATCH = "scratch";
  private static final Duration POLL = Duration.ofMillis(100);

  private final Path path;
  private final DirectoryLock lock;

  /** Decides what becomes of an area whose owner is gone. */
  public interface Heir {
    void inherit(SpillArea abandoned) throws IOException;
  }

  private SpillArea(Path path, DirectoryLock lock) {
    this.path = path;
    this.lock = lock;
  }

  /** A new area that nobody will ask for by name. */
  public static SpillArea temporary(Path root) throws IOException {
    return acquire(root, UUID.randomUUID().toString(), () -> {});
  }

  /** A new area whose contents are worthless once its owner is gone. */
  public static SpillArea scratch(Path root) throws IOException {
    SpillArea area = temporary(root);
    try (Closer undo = new Closer()) {
      undo.add(area::delete);
      Files.createFile(area.resolve(SCRATCH));
      undo.transfer();
    }
    return area;
  }

  /** Removes the scratch areas of dead processes. */
  public static void sweepScratch(Path root) throws IOException {
    sweep(
        root,
        abandoned -> {
          if (Files.exists(abandoned.resolve(SCRATCH))) {
            abandoned.delete();
          }
        });
  }

  /** The area for a purpose, with whatever a dead owner left. Waits while a live one has it. */
  public static SpillArea acquire(Path root, String purpose, Runnable onWait) throws IOException {
    Path path =
        Files.createDirectories(root).resolve("sluice-" + Digests.of(purpose).substring(0, 32));
    Optional<DirectoryLock> lock = DirectoryLock.tryAcquire(path);
    if (lock.isEmpty()) {
      onWait.run();
    }
    while (lock.isEmpty()) {
      LockSupport.parkNanos(POLL.toNanos());
      Workers.checkInterrupt();
      lock = DirectoryLock.tryAcquire(path);
    }
    return new SpillArea(path, lock.get());
  }

  /** Visits every area that no live process holds. */
  public static void sweep(Path root, Heir heir) throws IOException {
    for (Path path : LocalFiles.list(root)) {
      if (NAME.matcher(path.getFileName().toString()).matches()
          && Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
          && Files.isWritable(path)) {
        Optional<DirectoryLock> lock = DirectoryLock.tryAcquire(path);
        if (lock.isPresent()) {
          try (SpillArea abandoned = new SpillArea(path, lock.get())) {
            heir.inherit(abandoned);
          }
        }
      }
    }
  }

  public Path resolve(String name) {
    return path.resolve(name);
  }

  public void clear() throws IOException {
    for (Path entry : LocalFiles.list(path)) {
      if (!entry.endsWith(DirectoryLock.FILE_NAME)) {
        LocalFiles.deleteTree(entry);
      }
    }
  }

  /** Removes the area and lets go of it. */
  public void delete() throws IOException {
    try (lock) {
      clear();
      lock.closeAndRemove();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
