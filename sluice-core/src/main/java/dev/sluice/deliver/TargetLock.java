package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.DirectoryLock;
import dev.sluice.internal.io.TargetBeingRead;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * The right to use a delivery's target. A deliverer holds it only during a round, so that a
 * comparison can keep the target still without stopping the deliverer.
 */
final class TargetLock {
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);
  private static final Duration PAUSE = Duration.ofMillis(20);

  private TargetLock() {}

  private static Optional<DirectoryLock> tryTake(Path journalFolder) throws IOException {
    return DirectoryLock.tryAcquire(journalFolder.resolve("turn"));
  }

  static DirectoryLock take(Path journalFolder) throws IOException {
    return tryTake(journalFolder)
        .orElseThrow(
            () ->
                new SluiceException(
                    ErrorCode.TARGET_FAILED,
                    "verify is reading the target, so nothing was sent. Run again when it has"
                        + " ended.",
                    new TargetBeingRead()));
  }

  static DirectoryLock await(Path journalFolder, Progress progress) throws IOException {
    Optional<DirectoryLock> atOnce = tryTake(journalFolder);
    if (atOnce.isPresent()) {
      return atOnce.get();
    }
    progress.stage("waiting for the delivery", 0, Progress.Unit.ROWS);
    for (long start = System.nanoTime(); System.nanoTime() - start < LONGEST_WAIT.toNanos(); ) {
      Optional<DirectoryLock> turn = tryTake(journalFolder);
      if (turn.isPresent()) {
        return turn.get();
      }
      LockSupport.parkNanos(PAUSE.toNanos());
      Workers.checkInterrupt();
    }
    throw new SluiceException(
        ErrorCode.STATE_LOCKED,
        "A delivery or another verify has been using the target for ten minutes. Run again when it"
            + " has ended.");
  }
}
