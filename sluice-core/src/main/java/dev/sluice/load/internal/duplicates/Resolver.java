package dev.sluice.load.internal.duplicates;

import java.io.Closeable;
import java.io.IOException;

/** Decides the fate of each group of rows that share a key. For one thread. */
interface Resolver extends Closeable {
  /** Called with the group's first input row current. */
  void resolve(KeyGroups group) throws IOException;
}
