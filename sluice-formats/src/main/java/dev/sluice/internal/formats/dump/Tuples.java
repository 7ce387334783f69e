package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.RowCursor;
import org.jspecify.annotations.Nullable;

/** The rows of one input's blocks, as literals. For one thread. */
interface Tuples extends RowCursor {

  Insert insert();

  Tuple tuple();

  /** What is wrong with the row whatever its values are. */
  default @Nullable Fault fault() {
    return null;
  }
}
