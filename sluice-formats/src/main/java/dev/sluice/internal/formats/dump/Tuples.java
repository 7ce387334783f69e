package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.Split;
import org.jspecify.annotations.Nullable;

/** The rows of one input's blocks, as literals. For one thread. */
interface Tuples {
  void reset(Split block);

  boolean next();

  long line();

  Insert insert();

  Tuple tuple();

  /** What is wrong with the row whatever its values are. */
  default @Nullable Fault fault() {
    return null;
  }

  String text(int mostBytes);
}
