package dev.sluice.connector;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.io.ReadAhead;
import dev.sluice.internal.io.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job at a time on another thread, while the caller prepares the next. Closing waits for
 * the last. For one calling thread.
 */
public final class WriteBehind implements Closeable {
  private final Executor helper = requireNonNull(ReadAhead.helpers(2));

  /** Completes with what the job threw, or with null. */
  private @Nullable CompletableFuture<@Nullable Throwable> running;

  /** What the other thread does. */
  public interface Job {
    void run() throws IOException;
  }

  /** Waits for the job before, and throws its failure in place of starting this one. */
  public void start(Job job) throws IOException {
    await();
    CompletableFuture<@Nullable Throwable> outcome = new CompletableFuture<>();
    helper.execute(
        () -> {
          try {
            job.run();
            outcome.complete(null);
          } catch (IOException | RuntimeException | Error e) {
            outcome.complete(e);
          }
        });
    running = outcome;
  }

  /** Waits for the last job, also when interrupted, and throws its failure once. */
  public void await() throws IOException {
    Throwable failure = running == null ? null : running.join();
    running = null;
    Workers.rethrow(failure);
  }

  @Override
  public void close() throws IOException {
    await();
  }
}
