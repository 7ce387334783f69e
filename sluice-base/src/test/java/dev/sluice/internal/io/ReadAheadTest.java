package dev.sluice.internal.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadAheadTest {
  private static final int BLOCK_BYTES = 10;

  private final AtomicInteger read = new AtomicInteger();

  private static final class Numbered implements ReadAhead.Block {
    int number;
    int decodings;

    @Override
    public void decode() {
      decodings++;
      if (number < 0) {
        throw new IllegalStateException("cannot be decoded");
      }
    }

    @Override
    public long bytes() {
      return BLOCK_BYTES;
    }
  }

  private Numbered fill(Numbered spare) {
    Numbered block = spare != null ? spare : new Numbered();
    block.number = read.getAndIncrement();
    block.decodings = 0;
    return block;
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void decodesEachBlockOnceAndKeepsOrderAndBound(int threads) throws IOException {
    ReadAhead<Numbered> blocks =
        new ReadAhead<>(
            (spare, mayWait) -> read.get() < 5000 ? fill(spare) : null,
            ReadAhead.helpers(threads),
            4 * BLOCK_BYTES);
    for (int expected = 0; expected < 5000; expected++) {
      Numbered block = blocks.next();
      assertThat(block.number).isEqualTo(expected);
      assertThat(block.decodings).isOne();
      assertThat(read.get()).isLessThanOrEqualTo(expected + 5);
    }
    assertThat(blocks.next()).isNull();
  }

  @Test
  void waitsForTheSourceOnlyWhenEveryBlockHasBeenTaken() throws IOException {
    List<Integer> readAtWaits = new ArrayList<>();
    ReadAhead<Numbered> blocks =
        new ReadAhead<>(
            (spare, mayWait) -> {
              if (mayWait) {
                readAtWaits.add(read.get());
              }
              return mayWait || read.get() % 3 != 0 ? fill(spare) : null;
            },
            ReadAhead.helpers(2),
            100 * BLOCK_BYTES);
    for (int taken = 1; taken <= 6; taken++) {
      blocks.next();
    }
    assertThat(readAtWaits).containsExactly(0, 3);
  }

  @Test
  void throwsFailuresInTheirTurn() throws IOException {
    ReadAhead<Numbered> blocks =
        new ReadAhead<>(
            (spare, mayWait) -> {
              if (read.get() == 2) {
                throw new IOException("cannot be read");
              }
              Numbered block = fill(spare);
              block.number = -block.number;
              return block;
            },
            ReadAhead.helpers(2),
            100 * BLOCK_BYTES);
    assertThat(blocks.next().number).isZero();
    assertThatThrownBy(blocks::next).hasMessage("cannot be decoded");
    assertThatThrownBy(blocks::next).hasMessage("cannot be read");
  }
}
