package dev.sluice.internal.formats;

import java.io.IOException;
import java.util.Optional;

/** One kind of input, for one attempt at a load. It remembers the inputs that it has opened. */
public interface Format {
  /** How much of the input a guess rests on. Neither depends on the threads or the memory. */
  enum Effort {
    SAMPLE,
    EVERYTHING
  }

  /** Reads the start of an input. */
  OpenInput open(int number, Input input) throws IOException;

  /** The columns of its inputs, for a new table. There may be none, if they are all empty. */
  Guesses guess(Effort effort) throws IOException;

  /**
   * Finds how its inputs write the values of a table that exists.
   *
   * @return whether nothing that it found can turn out wrong
   */
  default boolean study(TablePlan table, Effort effort) throws IOException {
    return true;
  }

  /** What the table is to remember of how its inputs were read, once they have been. */
  default Optional<Conventions> conventions() {
    return Optional.empty();
  }
}
