package dev.sluice.sort;

import dev.sluice.ByteSize;
import dev.sluice.internal.io.Bytes;

/** How much a {@link DiskSorter} may use. Immutable. */
public final class SorterOptions {
  /** Each thread's share of the memory must be at least this. */
  public static final ByteSize LEAST_PER_THREAD = ByteSize.kibibytes(8);

  private final ByteSize memory;
  private final int threads;
  private final boolean syncs;

  private SorterOptions(ByteSize memory, int threads, boolean syncs) {
    if (threads < 1 || memory.bytes() / threads < LEAST_PER_THREAD.bytes()) {
      throw new IllegalArgumentException(
          "A sorter needs a thread, and %s for each: %s for %d is too little"
              .formatted(LEAST_PER_THREAD, memory, threads));
    }
    this.memory = memory;
    this.threads = threads;
    this.syncs = syncs;
  }

  /**
   * Options that sync every file.
   *
   * @param memory what all writers together, or all merges together, take from the budget
   * @param threads how many writers fill buffers, and how many merges run, at the same time
   */
  public static SorterOptions of(ByteSize memory, int threads) {
    return new SorterOptions(memory, threads, true);
  }

  /**
   * Skips syncing, which is faster. The sorter still survives the death of its process. After a
   * power cut a sorted sorter reports any loss as damage, and an unsorted one must be discarded.
   */
  public SorterOptions withoutSync() {
    return new SorterOptions(memory, threads, false);
  }

  long memory() {
    return memory.bytes();
  }

  int threads() {
    return threads;
  }

  boolean syncs() {
    return syncs;
  }

  int share() {
    return (int) Math.min(memory.bytes() / threads, 1 << 30);
  }

  int blockSize() {
    return Bytes.clamp(share() / 256, Math.min(share() / 8, 8 << 10), 128 << 10);
  }
}
