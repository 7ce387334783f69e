package dev.sluice.doris.internal.client;

import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a cluster, and for how long to try.
 *
 * @param backend where every load goes, if not where a frontend says
 * @param tls null for the JVM's default
 * @param firstPause before the first retry; each later one is twice as long
 */
public record Connecting(
    Credentials credentials,
    @Nullable URI backend,
    @Nullable SSLContext tls,
    Duration connectTimeout,
    Duration requestTimeout,
    int retries,
    Duration firstPause) {
  private static final int MOST_DOUBLINGS = 6;

  /** Waits before retry number 0, 1, 2 and so on. */
  public void pause(int retry) throws InterruptedIOException {
    long nanos = firstPause.toNanos() << Math.min(retry, MOST_DOUBLINGS);
    try {
      // Spread out, so that loads that failed together do not come back together.
      TimeUnit.NANOSECONDS.sleep(nanos + ThreadLocalRandom.current().nextLong(nanos / 4 + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      Workers.checkInterrupt();
    }
  }

  /** Something to look at again and again. */
  public interface Condition {
    boolean holds() throws IOException;
  }

  /** Returns whether the condition came to hold within the time. */
  public boolean await(Duration time, Condition condition) throws IOException {
    long deadline = System.nanoTime() + time.toNanos();
    for (int look = 0; !condition.holds(); look++) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      pause(Math.min(look / 4, 3));
    }
    return true;
  }
}
