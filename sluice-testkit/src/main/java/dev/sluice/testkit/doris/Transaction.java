package dev.sluice.testkit.doris;

import java.time.LocalDateTime;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** One load's hold on a label. */
final class Transaction {
  enum State {
    PREPARE,
    PRECOMMITTED,
    COMMITTED,
    VISIBLE,
    ABORTED
  }

  final long id;
  final String label;
  final CountDownLatch finished = new CountDownLatch(1);
  State state = State.PREPARE;

  /** While open, the deadline. Once finished, the time at which it did. */
  LocalDateTime time;

  volatile @Nullable Write write;

  Transaction(long id, String label, LocalDateTime deadline) {
    this.id = id;
    this.label = label;
    time = deadline;
  }

  boolean isOpen() {
    return state == State.PREPARE || state == State.PRECOMMITTED;
  }

  String jobStatus() {
    return switch (state) {
      case PREPARE -> "RUNNING";
      case PRECOMMITTED -> "PRECOMMITTED";
      case COMMITTED, VISIBLE -> "FINISHED";
      case ABORTED -> "CANCELLED";
    };
  }
}
