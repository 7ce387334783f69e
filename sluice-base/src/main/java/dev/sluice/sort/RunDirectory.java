package dev.sluice.sort;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.LocalFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The files of one sorter, and their recovery.
 *
 * <p>A run gets its name only when it is whole, so recovery adopts every run and deletes the rest.
 * A crash in a merge leaves inputs beside their output, which is harmless as equal keys collapse.
 * The file {@code sorted} lists the final runs, so that a missing one is noticed.
 */
final class RunDirectory implements Closeable {
  private static final String MARKER = "sorted";
  private static final int FORMAT = 1;
  private static final Pattern RUN = Pattern.compile("[0-9]{9}\\.run");
  private static final Pattern OWN = Pattern.compile("([0-9]{9}\\.run|sorted)(\\.tmp)?");

  private final Path path;
  private final SorterOptions options;
  private final DirectoryLock lock;
  private final List<Run> runs = new ArrayList<>();
  private int nextNumber;
  private boolean sorted;

  private record Marker(int format, List<String> runs) {}

  /** Fills a run. */
  interface Contents {
    void writeTo(RunWriter out) throws IOException;
  }

  RunDirectory(Path path, SorterOptions options) throws IOException {
    this.path = path;
    this.options = options;
    try (Closer undo = new Closer()) {
      this.lock =
          undo.add(
              DirectoryLock.tryAcquire(path)
                  .orElseThrow(() -> new IOException("Another sorter is using " + path)));
      recover();
      undo.transfer();
    }
  }

  private void recover() throws IOException {
    Path marker = path.resolve(MARKER);
    sorted = Files.exists(marker);
    if (sorted) {
      for (String name : readMarker(marker).runs()) {
        runs.add(Run.recover(path.resolve(name)));
      }
      return;
    }
    for (Path file : LocalFiles.list(path)) {
      String name = file.getFileName().toString();
      if (RUN.matcher(name).matches()) {
        runs.add(Run.recover(file));
        nextNumber = Integer.parseInt(name, 0, name.indexOf('.'), 10) + 1;
      } else if (OWN.matcher(name).matches()) {
        Files.delete(file);
      }
    }
  }

  private static Marker readMarker(Path marker) throws IOException {
    try (BlockFile file = BlockFile.open(marker)) {
      byte[] block = new byte[Math.max(BlockFile.HEADER, (int) file.size())];
      int length = file.read(0, block);
      byte[] json = Arrays.copyOfRange(block, BlockFile.HEADER, BlockFile.HEADER + length);
      return Json.readVersioned(json, Marker.class, FORMAT, marker.toString());
    }
  }

  void writeRun(Contents contents) throws IOException {
    try (RunWriter out = new RunWriter(nextPath(), options)) {
      contents.writeTo(out);
      Run run = out.finish();
      synchronized (this) {
        runs.add(run);
      }
    }
  }

  private synchronized Path nextPath() {
    return path.resolve(String.format(Locale.ROOT, "%09d.run", nextNumber++));
  }

  synchronized int runCount() {
    return runs.size();
  }

  synchronized List<Run> runs() {
    return List.copyOf(runs);
  }

  synchronized void remove(List<Run> merged) throws IOException {
    for (Run run : merged) {
      runs.remove(run);
      Files.delete(run.path());
    }
  }

  synchronized boolean isSorted() {
    return sorted;
  }

  synchronized void markSorted() throws IOException {
    List<String> names = runs.stream().map(run -> run.path().getFileName().toString()).toList();
    byte[] json = Json.write(new Marker(FORMAT, names));
    byte[] block = new byte[BlockFile.HEADER + json.length];
    System.arraycopy(json, 0, block, BlockFile.HEADER, json.length);
    Path temporary = path.resolve(MARKER + ".tmp");
    try (BlockFile file = BlockFile.create(temporary)) {
      file.write(0, block, json.length);
      if (options.syncs()) {
        file.sync();
      }
    }
    Files.move(temporary, path.resolve(MARKER), StandardCopyOption.ATOMIC_MOVE);
    if (options.syncs()) {
      LocalFiles.syncDirectory(path);
    }
    sorted = true;
  }

  /** Removes the sorter's own files, and the directory if that empties it. */
  void delete() throws IOException {
    lock.close();
    DirectoryLock again =
        DirectoryLock.tryAcquire(path)
            .orElseThrow(() -> new IOException("Another sorter is using " + path));
    try (again) {
      for (Path file : LocalFiles.list(path)) {
        if (OWN.matcher(file.getFileName().toString()).matches()) {
          Files.delete(file);
        }
      }
      again.closeAndRemove();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
