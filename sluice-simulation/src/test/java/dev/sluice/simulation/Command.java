package dev.sluice.simulation;

import dev.sluice.Resources;
import dev.sluice.SluiceException;
import java.util.List;

/** One run of a verb, in a process of its own. */
interface Command {
  /** Where it can meet trouble. */
  List<Site> sites();

  /** Throws what the library throws. */
  void run(Resources resources);

  /** Holds the world to the model once the process has gone, however it ended. */
  default void check(boolean succeeded) {}

  /** Whether a fault of the command's own making excuses a failure. */
  default boolean wasHindered() {
    return false;
  }

  /** Does what the message asks of an operator. Returns false if the refusal was not due. */
  default boolean answer(SluiceException refusal) {
    return false;
  }
}
