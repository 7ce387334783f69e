package dev.sluice.internal.spill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PagedBitsTest {
  @Test
  void agreesWithABitSetManyTimesItsMemory(@TempDir Path folder) throws IOException {
    Random random = new Random(1);
    BitSet model = new BitSet();
    try (PagedBits bits =
        new PagedBits(folder.resolve("bits"), MemoryBudget.of(ByteSize.kibibytes(2)), 2048)) {
      for (int i = 0; i < 50_000; i++) {
        int number = random.nextInt(1 + 4 * i);
        assertThat(bits.contains(number)).isEqualTo(model.get(number));
        bits.add(number);
        model.set(number);
      }
    }
    assertThat(Files.size(folder.resolve("bits"))).isGreaterThan(10 * 2048);
  }
}
