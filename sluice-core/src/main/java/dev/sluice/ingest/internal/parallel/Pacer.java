package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.ingest.internal.Checkpoints;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.RateLimits;
import dev.sluice.ingest.internal.Throttle;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.LoggerFactory;

/** Holds one router to its share of the rate limits. The shares follow what all routers ask for. */
public final class Pacer implements Closeable {
  /** A barrier waits for the row in hand, so what is owed beyond this is left to later rows. */
  private static final long LONGEST_SLEEP = TimeUnit.SECONDS.toNanos(1);

  private static final long NEVER = Long.MIN_VALUE;

  private final RateLimits limits;
  private final int routers;
  private final Exchange exchange;
  private final Counts counts;
  private final ScheduledExecutorService sharing =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "sluice-rate-shares"));
  private long reported = System.nanoTime();
  private long barrierSince = NEVER;

  /**
   * Tells the other routers of this one's demand for each limit, and returns its fraction of each.
   */
  public interface Exchange {
    Map<String, Double> shares(Map<String, Throttle.Demand> demands) throws IOException;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task catches what it throws.
  public Pacer(IngestContext context, int routers, Exchange exchange, Counts counts) {
    Checkpoints.table(context);
    this.limits = new RateLimits(context, Checkpoints.nameOf(context));
    this.routers = routers;
    this.exchange = exchange;
    this.counts = counts;
    limits.overall.keepTo(1.0 / routers);
    sharing.scheduleWithFixedDelay(this::share, 500, 500, TimeUnit.MILLISECONDS);
  }

  Throttle throttle(TableIdentifier name, Table table) {
    Throttle throttle = limits.of(name);
    throttle.keepTo(1.0 / routers);
    throttle.follow(table);
    return throttle;
  }

  private void share() {
    long now = System.nanoTime();
    Map<String, Throttle> limited = new HashMap<>();
    Map<String, Throttle.Demand> demands = new HashMap<>();
    limits
        .all()
        .forEach(
            (name, throttle) -> {
              if (throttle.isLimited()) {
                limited.put(name.toString(), throttle);
                demands.put(name.toString(), throttle.takeDemand(now - reported));
              }
            });
    reported = now;
    try {
      if (routers > 1 && !demands.isEmpty()) {
        exchange
            .shares(demands)
            .forEach((name, share) -> requireNonNull(limited.get(name)).keepTo(share));
      }
    } catch (IOException | RuntimeException e) {
      LoggerFactory.getLogger(Pacer.class)
          .debug("The shares of the rate limit stay as they are", e);
    }
  }

  /** Counts rows, and waits for their turn. */
  void pace(Throttle table, int rows, int bytes) {
    if (limits.count(table, rows, bytes)) {
      long now = System.nanoTime();
      long delay = limits.delay(table, now);
      // The rows that are queued before a barrier go through at once, and are paid for after it.
      if (delay > 0 && (barrierSince == NEVER || now - barrierSince < LONGEST_SLEEP)) {
        LockSupport.parkNanos(Math.min(delay, LONGEST_SLEEP));
        counts.throttledNanos.addAndGet(System.nanoTime() - now);
      }
    }
  }

  /** Says whether a barrier is on its way. */
  public void expectBarrier(boolean coming) {
    barrierSince = !coming ? NEVER : barrierSince == NEVER ? System.nanoTime() : barrierSince;
  }

  @Override
  public void close() {
    sharing.shutdownNow();
    limits.close();
  }
}
