package dev.sluice.load.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.sluice.internal.parquet.RowBatch;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class SharedBatchesTest {
  @Test
  void aSourceThatHasFailedIsNotReadAgain() throws IOException {
    SharedBatches shared =
        new SharedBatches(
            new Batches() {
              private long calls;

              @Override
              public Ticket fill(RowBatch batch) throws IOException {
                if (++calls == 2) {
                  throw new IOException("damaged");
                }
                return new Ticket(calls, new byte[0]);
              }

              @Override
              public void close() {}
            });
    RowBatch batch = new RowBatch(100, 1);

    assertThat(shared.fill(batch)).isNotNull();
    assertThatIOException().isThrownBy(() -> shared.fill(batch)).withMessage("damaged");
    assertThat(shared.fill(batch)).isNull();
  }
}
