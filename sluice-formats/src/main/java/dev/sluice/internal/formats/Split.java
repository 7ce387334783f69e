package dev.sluice.internal.formats;

/** Consecutive rows of one input, for one thread. Only the format that cut it looks inside. */
public interface Split {
  /** The number of its first row, or an earlier one that no other split has. */
  long firstLine();
}
