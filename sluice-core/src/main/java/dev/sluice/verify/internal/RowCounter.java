package dev.sluice.verify.internal;

import dev.sluice.Progress;

/** Tells the progress of a stage, a few thousand rows at a time. For one thread. */
final class RowCounter {
  private static final int STEP = 4096;

  private final Progress progress;
  private int untold;

  RowCounter(Progress progress) {
    this.progress = progress;
  }

  void add() {
    if (++untold == STEP) {
      progress.advance(STEP);
      untold = 0;
    }
  }
}
