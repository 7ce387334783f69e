package dev.sluice.load.internal.history;

import java.io.IOException;
import java.time.Instant;
import java.util.function.Predicate;

/** The loads that count in a table. */
public interface Loads {
  Loads NONE = visitor -> {};

  /** Stops when the visitor returns false. */
  void visitNewestFirst(Predicate<LoadRecord> visitor) throws IOException;

  /** The time before which loads may be missing here, because their record was lost. */
  default Instant wholeSince() throws IOException {
    return Instant.MIN;
  }

  /** Whether nothing shows any more that the load's rows are still there. */
  default boolean isDoubtful(LoadRecord load) {
    return false;
  }
}
