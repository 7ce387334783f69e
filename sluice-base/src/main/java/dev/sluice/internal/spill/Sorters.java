package dev.sluice.internal.spill;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.SorterOptions;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The sorters of one stage of work, side by side in a folder. Closing keeps their files.
 *
 * <p>They are not synced: a stage whose files a power cut has damaged is simply done again.
 */
public final class Sorters implements Closeable {
  private final Path folder;
  private final MemoryBudget budget;
  private final List<DiskSorter> open = new ArrayList<>();

  private Sorters(Path folder, MemoryBudget budget) {
    this.folder = folder;
    this.budget = budget;
  }

  /** Starts with an empty folder. */
  public static Sorters fresh(Path folder, MemoryBudget budget) throws IOException {
    LocalFiles.deleteTree(folder);
    return new Sorters(Files.createDirectories(folder), budget);
  }

  /** Reopens what a finished stage left. */
  public static Sorters finished(Path folder, MemoryBudget budget) {
    return new Sorters(folder, budget);
  }

  public Path folder() {
    return folder;
  }

  /** A sorter with about this much memory, and as many of the threads as that has room for. */
  public DiskSorter create(String name, long memory, int threads) throws IOException {
    long least = SorterOptions.LEAST_PER_THREAD.bytes();
    SorterOptions options =
        SorterOptions.of(
            new ByteSize(Math.max(memory, least)), Bytes.clamp(memory / least, 1, threads));
    DiskSorter sorter = DiskSorter.open(folder.resolve(name), budget, options.withoutSync());
    open.add(sorter);
    return sorter;
  }

  /** A sorter that was sorted earlier, for reading. */
  public DiskSorter sorted(String name) throws IOException {
    DiskSorter sorter = create(name, 0, 1);
    if (!sorter.isSorted()) {
      throw BlockFile.damaged(folder.resolve(name), "it is no longer marked as sorted");
    }
    return sorter;
  }

  /** Gives a sorter that is not open another name. */
  public void rename(String name, String other) throws IOException {
    Files.move(folder.resolve(name), folder.resolve(other));
  }

  /** The most rounds of merging that any of the sorters needed. */
  public int mergePasses() {
    return open.stream().mapToInt(DiskSorter::mergePasses).max().orElse(0);
  }

  @Override
  public void close() throws IOException {
    try (Closer closer = new Closer()) {
      open.forEach(closer::add);
    }
  }
}
