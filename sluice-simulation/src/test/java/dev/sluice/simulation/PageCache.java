package dev.sluice.simulation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Remembers what has been written but not synced, so that a power cut can take it back.
 *
 * <p>A file's contents are safe once it is synced. A file's creation, renaming or removal is safe
 * once its folder is synced, and those of one folder reach the disk in order. A new folder is safe
 * at once, as a journalling file system makes it by the time anything in it is synced.
 *
 * <p>A caller holds this object's lock while it reports a change and makes it, so that no other
 * thread's sync or removal comes between the two.
 */
final class PageCache {
  /** For each file with unsynced contents, what it held before. */
  private final Map<Path, byte[]> synced = new TreeMap<>();

  /** By folder, how to undo each change of its names. */
  private final Map<Path, List<Undo>> renamings = new LinkedHashMap<>();

  private interface Undo {
    void run() throws IOException;
  }

  synchronized void created(Path file) {
    remember(
        file,
        () -> {
          synced.remove(file);
          Files.deleteIfExists(file);
        });
  }

  synchronized void writing(Path file) throws IOException {
    if (!synced.containsKey(file) && Files.exists(file)) {
      synced.put(file, Files.readAllBytes(file));
    }
  }

  /** Called while the file is still there. */
  synchronized void removing(Path file) throws IOException {
    if (Files.isRegularFile(file)) {
      byte[] contents = Files.readAllBytes(file);
      byte[] safe = synced.remove(file);
      remember(
          file,
          () -> {
            Files.createDirectories(file.getParent());
            Files.write(file, contents);
            setSynced(file, safe);
          });
    }
  }

  /** Called before the move. It is undone whole or not at all. */
  synchronized void moving(Path from, Path to) throws IOException {
    byte[] replaced = Files.exists(to) ? Files.readAllBytes(to) : null;
    byte[] replacedSafe = synced.remove(to);
    setSynced(to, synced.remove(from));
    remember(
        to,
        () -> {
          if (Files.exists(to)) {
            Files.move(to, from, StandardCopyOption.REPLACE_EXISTING);
            setSynced(from, synced.remove(to));
          }
          if (replaced != null) {
            Files.write(to, replaced);
            setSynced(to, replacedSafe);
          }
        });
  }

  private void setSynced(Path file, byte[] contents) {
    synced.compute(file, (path, old) -> contents);
  }

  private void remember(Path file, Undo undo) {
    renamings.computeIfAbsent(file.getParent(), folder -> new ArrayList<>()).add(undo);
  }

  synchronized void sync(Path fileOrFolder) {
    synced.remove(fileOrFolder);
    renamings.remove(fileOrFolder);
  }

  /** Time passes, and the kernel writes everything out. */
  synchronized void flush() {
    synced.clear();
    renamings.clear();
  }

  /** Loses a part of what is not synced. The function names a path alike in every replay. */
  synchronized void cutPower(long seed, Function<Path, String> names) throws IOException {
    for (Map.Entry<Path, List<Undo>> folder : renamings.entrySet()) {
      SplittableRandom random =
          new SplittableRandom(seed + names.apply(folder.getKey()).hashCode());
      List<Undo> changes = folder.getValue();
      int kept = random.nextBoolean() ? changes.size() : random.nextInt(changes.size());
      for (int i = changes.size() - 1; i >= kept; i--) {
        changes.get(i).run();
      }
    }
    for (Map.Entry<Path, byte[]> file : synced.entrySet()) {
      if (Files.exists(file.getKey())) {
        SplittableRandom random =
            new SplittableRandom(seed + names.apply(file.getKey()).hashCode());
        Files.write(
            file.getKey(), survivor(file.getValue(), Files.readAllBytes(file.getKey()), random));
      }
    }
    flush();
  }

  private static byte[] survivor(byte[] safe, byte[] written, SplittableRandom random) {
    int fate = random.nextInt(6);
    int start = Math.min(safe.length, written.length);
    int end = start + (int) (random.nextDouble() * (written.length - start));
    return switch (fate) {
      case 0 -> safe;
      case 1 -> Arrays.copyOf(written, end);
      // The length reached the disk, and some of the blocks did not.
      case 2 -> Arrays.copyOf(Arrays.copyOf(written, end), written.length);
      default -> written;
    };
  }
}
