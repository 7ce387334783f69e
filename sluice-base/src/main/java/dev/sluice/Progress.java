package dev.sluice;

/** Hears how an operation is getting on. Any of its threads may call. */
public interface Progress {
  /** Ignores everything. */
  Progress NONE = new Progress() {};

  /** What a stage counts. */
  enum Unit {
    BYTES,
    ROWS
  }

  /**
   * A stage begins and the one before it ends. Names are for people and may change. A total of 0 is
   * not known.
   */
  default void stage(String name, long total, Unit unit) {}

  /** The current stage has done this much more. */
  default void advance(long amount) {}

  /** Something happened that a person watching would want to know. */
  default void note(String message) {}

  /** A source that follows a database says this about once a second. */
  default void status(SourceStatus status) {}
}
