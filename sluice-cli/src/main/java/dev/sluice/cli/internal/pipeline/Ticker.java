package dev.sluice.cli.internal.pipeline;

import dev.sluice.cli.internal.watch.EventLog;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Task;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Repeats some work on a thread of its own, until it is closed. */
final class Ticker implements AutoCloseable {
  private final CountDownLatch closed = new CountDownLatch(1);

  Ticker(Duration pause, EventLog log, Runnable work) {
    Task.spawn("watch", () -> repeat(pause, log, work));
  }

  private void repeat(Duration pause, EventLog log, Runnable work) {
    try {
      while (!closed.await(pause.toNanos(), TimeUnit.NANOSECONDS)) {
        try {
          work.run();
        } catch (RuntimeException | Error e) {
          // A worker that fills the heap can make this thread fail, and the pipeline outlives that.
          log.warn("note", Map.of("message", Failures.explain(e).rawMessage()));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    closed.countDown();
  }
}
