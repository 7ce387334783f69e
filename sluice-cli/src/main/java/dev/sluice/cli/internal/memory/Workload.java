package dev.sluice.cli.internal.memory;

import java.util.Set;

/**
 * What a command needs beside its heap.
 *
 * @param sources how many sources a pipeline has
 */
public record Workload(Set<Trait> traits, int sources) {
  /** Something that takes memory outside the heap. */
  public enum Trait {
    /** The command {@code ingest}. */
    INGEST,
    /** The command {@code run}. */
    PIPELINE,
    /** It goes on until it is stopped. */
    FOLLOW,
    /** A client of Kafka or of a database that is read. */
    SERVER,
    /** A client of a catalog or of S3. */
    REMOTE_LAKE,
    DUCKDB
  }

  public Workload {
    traits = Set.copyOf(traits);
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  /** Whether it can last for months. */
  public boolean isLongLived() {
    return has(Trait.INGEST) || has(Trait.PIPELINE) || has(Trait.FOLLOW);
  }
}
