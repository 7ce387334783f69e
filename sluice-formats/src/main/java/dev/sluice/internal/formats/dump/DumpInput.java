package dev.sluice.internal.formats.dump;

import dev.sluice.internal.formats.OpenInput;
import java.io.IOException;

/** An input of a dump, whose values are written as MySQL's tools write them. */
interface DumpInput extends OpenInput {
  Tuples newTuples();

  /** Whether its text is turned into UTF-8 as it is read. */
  boolean isRecoded();

  /** Whether it says which zone its times are in, or has no rows. */
  boolean statesZone() throws IOException;
}
