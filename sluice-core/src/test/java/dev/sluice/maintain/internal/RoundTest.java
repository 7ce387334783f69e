package dev.sluice.maintain.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Test;

/** How much one commit of a compaction takes. */
class RoundTest {
  private static final FileScanTask FILE =
      new BaseFileScanTask(
          DataFiles.builder(PartitionSpec.unpartitioned())
              .withPath("a.parquet")
              .withFileSizeInBytes(10)
              .withRecordCount(1)
              .build(),
          null,
          null,
          null,
          null);

  @Test
  void itStaysInItsLimitInWhateverOrderPartitionsOverflow() {
    Random random = new Random(1);
    for (int trial = 0; trial < 100; trial++) {
      Round round = new Round(1000);
      for (int run = 0; run < 5; run++) {
        PartitionRank partition = new PartitionRank(random.nextInt(10), List.of(), false);
        for (int file = random.nextInt(2, 30); file > 0; file--) {
          round.offer(partition, FILE, 100);
        }
      }
      assertThat(round.due(Compaction.Effort.THOROUGH)).hasSizeBetween(2, 11);
    }
  }
}
