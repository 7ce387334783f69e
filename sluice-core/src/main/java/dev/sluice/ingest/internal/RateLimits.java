package dev.sluice.ingest.internal;

import java.io.Closeable;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.LoggerFactory;

/** The throttles of an ingestion, and the thread that reads their tables' properties. */
public final class RateLimits implements Closeable {
  private static final long SHORTEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long LEAST_PAUSE = TimeUnit.SECONDS.toNanos(1);

  /** With many tables, polling takes no more than this share of one thread. */
  private static final int PAUSE_PER_WORK = 50;

  public final Throttle overall;
  private final IngestContext context;
  private final Map<TableIdentifier, Throttle> throttles = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread poller = new Thread(this::poll, "sluice-rate-limits");

  /** The overall limit is a property of the source's checkpoint table. */
  public RateLimits(IngestContext context, TableIdentifier checkpoints) {
    this.context = context;
    this.overall = throttle(Optional.empty());
    overall.follow(context.lake().table(checkpoints));
    throttles.put(checkpoints, overall);
    poller.setDaemon(true);
    poller.start();
  }

  private Throttle throttle(Optional<TableIdentifier> table) {
    return new Throttle(option(table), context.progress());
  }

  private RateLimit option(Optional<TableIdentifier> table) {
    return context.settings().rateLimits().get().getOrDefault(table, RateLimit.OFF);
  }

  public Throttle of(TableIdentifier table) {
    return throttles.computeIfAbsent(table, name -> throttle(Optional.of(name)));
  }

  /**
   * Counts rows of a table, with so many bytes in all. Returns whether some limit applies to them.
   */
  public boolean count(Throttle table, int rows, int bytes) {
    boolean limited = overall.count(rows, bytes, System::nanoTime);
    return table.count(rows, bytes, System::nanoTime) || limited;
  }

  /** The nanoseconds until the table's next row is due, or 0 if that is too soon to sleep for. */
  public long delay(Throttle table, long now) {
    long delay = Math.max(overall.delay(now), table.delay(now));
    return delay < SHORTEST_SLEEP ? 0 : delay;
  }

  /** By table; the overall one is under the name of the checkpoint table. */
  public Map<TableIdentifier, Throttle> all() {
    return Collections.unmodifiableMap(throttles);
  }

  private void poll() {
    try {
      for (long pause = LEAST_PAUSE; !closed.await(pause, TimeUnit.NANOSECONDS); ) {
        long started = System.nanoTime();
        throttles.forEach(this::poll);
        pause = Math.max(LEAST_PAUSE, (System.nanoTime() - started) * PAUSE_PER_WORK);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void poll(TableIdentifier name, Throttle throttle) {
    try {
      throttle.setOption(option(throttle.equals(overall) ? Optional.empty() : Optional.of(name)));
      if (closed.getCount() > 0 && throttle.takeUsed()) {
        context.lake().find(name).ifPresent(throttle::follow);
      }
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(RateLimits.class)
          .debug("Could not read the rate limit of {}", name, e);
    }
  }

  @Override
  public void close() {
    closed.countDown();
    try {
      poller.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
