package dev.sluice.ingest.internal.reduce;

import dev.sluice.cells.Buffer;
import dev.sluice.connector.Digests;
import java.security.MessageDigest;

/**
 * Stands for a row that is only to be compared. Equal cells are equal values, so a row that is
 * taken for the same is the same. For one thread.
 */
public final class RowDigest {
  private static final int BYTES = 16;

  private final MessageDigest digest = Digests.sha256();
  private final Buffer stored = new Buffer(0);

  /** The row's {@link Action#COMPARE}, until the next call. */
  public Buffer of(Buffer row) {
    digest.update(row.array(), 0, row.size());
    Action.COMPARE.start(stored).add(digest.digest(), 0, BYTES);
    return stored;
  }
}
