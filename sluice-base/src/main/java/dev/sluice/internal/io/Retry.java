package dev.sluice.internal.io;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Repeats work whose failure may pass. Each pause is up to twice as long as the last could be, and
 * random, so that rivals do not come back together.
 *
 * @param attempts the most, the first included; twelve wait about four seconds in all
 */
public record Retry(int attempts, Predicate<RuntimeException> mayPass) {
  /** Throws the last attempt's failure. */
  public <T> T run(Failures.Attempt<T> work) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.run();
      } catch (RuntimeException e) {
        if (attempt == attempts || !mayPass.test(e)) {
          throw e;
        }
      }
      LockSupport.parkNanos(
          ThreadLocalRandom.current().nextLong(TimeUnit.MILLISECONDS.toNanos(2L << attempt)));
    }
  }

  /** Like {@link #run}, for work with no result. */
  public void perform(Database.Work work) throws IOException {
    run(
        () -> {
          work.run();
          return true;
        });
  }

  /** Repeats after an error with this code. */
  public static Retry after(int attempts, ErrorCode code) {
    return new Retry(attempts, e -> e instanceof SluiceException known && known.code() == code);
  }
}
