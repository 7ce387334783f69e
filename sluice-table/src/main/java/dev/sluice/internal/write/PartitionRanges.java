package dev.sluice.internal.write;

import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * Cuts rows into ranges that keep threads evenly busy and make few files. Cuts between partitions
 * are free. A cut inside one makes another file, so there is at most one for each further thread.
 */
final class PartitionRanges {
  private static final int FEWEST_SLICES_PER_THREAD = 4;
  private static final int MOST_SLICES_PER_THREAD = 32;
  private static final long SLICE_BYTES = 4 << 20;

  private record Sized(KeyRange range, int slices) {}

  private PartitionRanges() {}

  /**
   * Returns the ranges, the largest first.
   *
   * @param bytes the size of all the rows
   * @param leastPiece a cut inside a partition leaves at least this many bytes on both sides
   * @param partition the length of the prefix that a key shares with the others of its partition
   */
  static List<KeyRange> of(
      ExternalSorter sorted,
      long bytes,
      int threads,
      long leastPiece,
      ToIntFunction<byte[]> partition)
      throws IOException {
    int perThread =
        Bytes.clamp(
            bytes / SLICE_BYTES / threads, FEWEST_SLICES_PER_THREAD, MOST_SLICES_PER_THREAD);
    // Slices are of one size. Key number n - 1 starts slice number n.
    List<byte[]> keys = sorted.splitKeys(threads == 1 ? 1 : threads * perThread);
    List<byte[]> partitions =
        keys.stream().map(key -> Arrays.copyOf(key, partition.applyAsInt(key))).toList();
    int slices = keys.size() + 1;
    long least = leastPiece / (bytes / slices + 1) + 1;
    List<Sized> ranges = new ArrayList<>();
    byte[] start = new byte[0];
    int first = 0;
    for (int slice = 1; slice < slices; slice++) {
      byte[] end = partitions.get(slice - 1);
      if (slice * threads / slices != (slice - 1) * threads / slices
          && slice - first >= least
          && slices - slice >= least
          && Arrays.equals(end, partitions.get(Math.max(0, slice - 1 - (int) least)))
          && Arrays.equals(end, partitions.get(Math.min(slices - 2, slice - 1 + (int) least)))) {
        end = keys.get(slice - 1);
      }
      if (Arrays.compareUnsigned(end, start) > 0) {
        ranges.add(new Sized(new KeyRange(start, end), slice - first));
        start = end;
        first = slice - (end.length < keys.get(slice - 1).length ? 1 : 0);
      }
    }
    ranges.add(new Sized(new KeyRange(start, new byte[0]), slices - first));
    return ranges.stream()
        .sorted(Comparator.comparingInt(Sized::slices).reversed())
        .map(Sized::range)
        .toList();
  }
}
