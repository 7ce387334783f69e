package dev.sluice.cli.internal.output;

import dev.sluice.ByteSize;
import dev.sluice.Progress;
import dev.sluice.cells.ValueText;
import java.time.Duration;
import java.util.Locale;
import java.util.function.LongSupplier;

/**
 * Shows progress: one line that rewrites itself on a terminal, and plain lines, far fewer, anywhere
 * else. A stage that is over at once is not shown.
 */
public final class ProgressDisplay implements Progress, AutoCloseable {
  private static final long TERMINAL_INTERVAL = Duration.ofMillis(200).toNanos();
  private static final long LOG_INTERVAL = Duration.ofSeconds(10).toNanos();
  private static final String ERASE_LINE = "\r\033[K";

  private final Console console;
  private final LongSupplier nanoTime;
  private String name = "";
  private Unit unit = Unit.ROWS;
  private long total;
  private long done;
  private long started;
  private long lastShown;

  public ProgressDisplay(Console console, LongSupplier nanoTime) {
    this.console = console;
    this.nanoTime = nanoTime;
  }

  @Override
  public synchronized void stage(String newName, long newTotal, Unit newUnit) {
    close();
    name = newName;
    total = newTotal;
    unit = newUnit;
    done = 0;
    started = nanoTime.getAsLong();
    lastShown = started;
    if (console.terminal()) {
      console.err().print(ERASE_LINE + name);
    }
  }

  @Override
  public synchronized void advance(long amount) {
    done += amount;
    long now = nanoTime.getAsLong();
    if (done > 0 && now - lastShown >= (console.terminal() ? TERMINAL_INTERVAL : LOG_INTERVAL)) {
      lastShown = now;
      double rate = done / ((now - started) / 1e9);
      long expected = Math.max(total, done);
      String line =
          total == 0
              ? "%s: %s, %s/s".formatted(name, amount(done), amount((long) rate))
              : String.format(
                  Locale.ROOT,
                  "%s: %d%% of %s, %s/s, %s left",
                  name,
                  100 * done / expected,
                  amount(expected),
                  amount((long) rate),
                  Figures.time((expected - done) / rate));
      console.err().print(console.terminal() ? ERASE_LINE + line : line + "\n");
    }
  }

  @Override
  public synchronized void note(String message) {
    printLine(ValueText.printable(message));
  }

  public synchronized void printLine(String line) {
    console.err().print((console.terminal() ? ERASE_LINE : "") + line + "\n");
  }

  private String amount(long amount) {
    return unit == Unit.BYTES ? new ByteSize(amount).toString() : Figures.count(amount, "row");
  }

  /** Ends the current stage. */
  @Override
  public synchronized void close() {
    long elapsed = nanoTime.getAsLong() - started;
    if (!name.isEmpty() && elapsed >= TERMINAL_INTERVAL) {
      printLine(
          name + ": " + (done == 0 ? "" : amount(done) + " in ") + Figures.time(elapsed / 1e9));
    } else if (console.terminal()) {
      console.err().print(ERASE_LINE);
    }
    name = "";
  }
}
