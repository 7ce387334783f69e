package dev.sluice.cdc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Stands for the log in a run that only copies. It has always reached its end. */
final class NoLog implements Log {
  private boolean given;

  @Override
  public @Nullable LogEntry next(Duration wait) throws InterruptedException {
    if (given) {
      Thread.sleep(wait.toMillis());
      return null;
    }
    given = true;
    return new LogEntry.Boundary(null, Long.MAX_VALUE);
  }

  @Override
  public String bookmark() {
    return "";
  }

  @Override
  public long commitTime() {
    return 0;
  }

  @Override
  public void acknowledge(String bookmark) {}

  @Override
  public void close() {}
}
