package dev.sluice.connector;

import dev.sluice.internal.io.Task;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job at a time on another thread, while the caller prepares the next. Closing waits for
 * the last. For one calling thread.
 */
public final class WriteBehind implements Closeable {
  private @Nullable Task<?> running;

  /** What the other thread does. */
  public interface Job {
    void run() throws IOException;
  }

  /** Waits for the job before, and throws its failure in place of starting this one. */
  public void start(Job job) throws IOException {
    await();
    running = Task.spawn("helper", job::run);
  }

  /** Waits for the last job, also when interrupted, and throws its failure once. */
  public void await() throws IOException {
    Task<?> last = running;
    running = null;
    if (last != null) {
      last.join();
    }
  }

  @Override
  public void close() throws IOException {
    await();
  }
}
