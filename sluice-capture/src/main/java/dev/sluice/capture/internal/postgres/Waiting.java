package dev.sluice.capture.internal.postgres;

import dev.sluice.Progress;
import java.time.Duration;

/** Tells the user what a run is waiting for, once that has lasted long enough to wonder. */
final class Waiting {
  private static final Duration QUIET = Duration.ofSeconds(3);

  private final Progress progress;
  private final long start = System.nanoTime();
  private boolean explained;

  Waiting(Progress progress) {
    this.progress = progress;
  }

  boolean lasted(Duration time) {
    return System.nanoTime() - start > time.toNanos();
  }

  void explain(String what) {
    if (!explained && lasted(QUIET)) {
      explained = true;
      progress.note("Waiting for " + what + ".");
    }
  }
}
