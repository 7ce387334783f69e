package dev.sluice.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.SorterOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartitionRangesTest {
  private static final int ROW_BYTES = 100;

  @TempDir Path folder;

  /** The rows in each range, for partitions with so many thousand rows. */
  private List<Map<Integer, Integer>> cut(int threads, int leastRows, int... thousands)
      throws IOException {
    try (DiskSorter sorter =
        DiskSorter.open(
            folder,
            MemoryBudget.of(ByteSize.mebibytes(16)),
            SorterOptions.of(ByteSize.mebibytes(1), 1).withoutSync())) {
      long bytes = 0;
      try (ExternalSorter.EntryWriter out = sorter.newWriter()) {
        for (int partition = 0; partition < thousands.length; partition++) {
          for (int row = 0; row < 1000 * thousands[partition]; row++, bytes += ROW_BYTES) {
            out.put(
                ByteBuffer.allocate(5).put((byte) partition).putInt(row).array(),
                new byte[ROW_BYTES]);
          }
        }
      }
      sorter.sort();
      List<Map<Integer, Integer>> ranges = new ArrayList<>();
      for (KeyRange range :
          PartitionRanges.of(sorter, bytes, threads, (long) leastRows * ROW_BYTES, key -> 1)) {
        Map<Integer, Integer> rows = new TreeMap<>();
        try (ExternalSorter.EntryIterator entries = sorter.newIterator()) {
          for (boolean more = entries.seek(range.start());
              more && range.reaches(entries.key());
              more = entries.next()) {
            rows.merge((int) entries.key().toByteArray()[0], 1, Integer::sum);
          }
        }
        ranges.add(rows);
      }
      assertThat(ranges.stream().mapToInt(PartitionRangesTest::rows).sum())
          .isEqualTo(1000 * IntStream.of(thousands).sum());
      ranges.removeIf(Map::isEmpty);
      return ranges;
    }
  }

  private static int rows(Map<Integer, Integer> range) {
    return range.values().stream().mapToInt(Integer::intValue).sum();
  }

  private static int files(List<Map<Integer, Integer>> ranges) {
    return ranges.stream().mapToInt(Map::size).sum();
  }

  @Test
  void aLargePartitionIsSharedEvenly() throws IOException {
    assertThat(cut(4, 5000, 80))
        .hasSize(4)
        .allSatisfy(range -> assertThat(rows(range)).isBetween(15_000, 25_000));
  }

  @Test
  void aPartitionOfLessThanTwoPiecesStaysWhole() throws IOException {
    assertThat(files(cut(16, 30_000, 50))).isEqualTo(1);
  }

  @Test
  void smallPartitionsStayWholeAndAreSharedOut() throws IOException {
    List<Map<Integer, Integer>> ranges =
        cut(4, 5000, IntStream.generate(() -> 2).limit(40).toArray());
    assertThat(files(ranges)).isEqualTo(40);
    assertThat(ranges).hasSizeGreaterThan(8);
  }

  @Test
  void eachFurtherThreadCostsAtMostOneFileAndTheLargestRangeComesFirst() throws IOException {
    List<Map<Integer, Integer>> ranges = cut(2, 1000, 1, 90, 9);
    assertThat(files(ranges)).isEqualTo(4);
    assertThat(rows(ranges.get(0))).isBetween(40_000, 60_000);
  }
}
