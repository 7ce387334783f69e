package dev.sluice.connector;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Repeats work whose failure may pass.
 *
 * @param attempts the most, the first included
 */
public record Retry(int attempts, Predicate<Exception> mayPass, Pause pause) {
  private static final int MOST_DOUBLINGS = 6;

  /** One try, which may throw one more kind of checked exception. */
  public interface Attempt<T, E extends Exception> {
    T run() throws IOException, E;
  }

  /** Waits before retry number 0, 1, 2 and so on. */
  public interface Pause {
    void before(int retry) throws IOException;
  }

  /**
   * For a race with rivals. Each pause is up to twice as long as the last could be, and random, so
   * that they do not come back together. Twelve attempts wait about four seconds in all.
   */
  public Retry(int attempts, Predicate<Exception> mayPass) {
    this(
        attempts,
        mayPass,
        retry ->
            LockSupport.parkNanos(
                ThreadLocalRandom.current().nextLong(TimeUnit.MILLISECONDS.toNanos(4L << retry))));
  }

  /** Repeats after an error with this code. */
  public static Retry after(int attempts, ErrorCode code) {
    return new Retry(attempts, e -> e instanceof SluiceException known && known.code() == code);
  }

  /** For a server that needs time. The pause doubles up to six times, and an interrupt ends it. */
  public static Pause doubling(Duration first) {
    return retry -> {
      long nanos = first.toNanos() << Math.min(retry, MOST_DOUBLINGS);
      try {
        // Spread out, so that requests that failed together do not come back together.
        TimeUnit.NANOSECONDS.sleep(nanos + ThreadLocalRandom.current().nextLong(nanos / 4 + 1));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        Workers.checkInterrupt();
      }
    };
  }

  /** Throws the last attempt's failure. */
  public <T, E extends Exception> T run(Attempt<T, E> work) throws IOException, E {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.run();
      } catch (Exception e) {
        if (attempt == attempts || !mayPass.test(e)) {
          throw e;
        }
      }
      pause.before(attempt - 1);
    }
  }

  /** Like {@link #run}, for work with no result. */
  public void perform(WriteBehind.Job work) throws IOException {
    run(
        () -> {
          work.run();
          return true;
        });
  }
}
