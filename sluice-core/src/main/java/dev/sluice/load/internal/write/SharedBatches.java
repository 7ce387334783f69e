package dev.sluice.load.internal.write;

import dev.sluice.internal.parquet.RowBatch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Lets several threads take batches from one source. Once the source has failed, it has ended for
 * the other threads: they would read on from the middle of a block, and their errors could hide the
 * real one.
 */
final class SharedBatches {
  private final Batches source;
  private boolean failed;

  SharedBatches(Batches source) {
    this.source = source;
  }

  synchronized Batches.@Nullable Ticket fill(RowBatch batch) throws IOException {
    if (failed) {
      return null;
    }
    failed = true;
    Batches.Ticket ticket = source.fill(batch);
    failed = false;
    return ticket;
  }
}
