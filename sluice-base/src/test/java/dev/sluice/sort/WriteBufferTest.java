package dev.sluice.sort;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import org.junit.jupiter.api.Test;

class WriteBufferTest {
  @Test
  void aBufferStartsSmallAndGrowsToItsShareWithTheRuns() {
    SorterOptions large = SorterOptions.of(ByteSize.mebibytes(1000), 2);
    int share = large.share() - RunWriter.bytesNeeded(large);

    assertThat(WriteBuffer.capacity(large, 0)).isEqualTo(64 << 20);
    assertThat(WriteBuffer.capacity(large, 16)).isEqualTo(128 << 20);
    assertThat(WriteBuffer.capacity(large, 48)).isEqualTo(share);
    assertThat(WriteBuffer.capacity(large, Integer.MAX_VALUE)).isEqualTo(share);
  }

  @Test
  void aSmallShareIsUsedWhole() {
    SorterOptions small = SorterOptions.of(ByteSize.mebibytes(8), 2);
    assertThat(WriteBuffer.capacity(small, 0))
        .isEqualTo(small.share() - RunWriter.bytesNeeded(small));
  }
}
