package dev.sluice.connector;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Cuts a connection on which a thread has waited too long with no sign of life. Thread-safe.
 *
 * <p>A socket's own timeout would not do. It does not cover writes, and cannot tell a frozen server
 * from one that is busy with a long statement. Here a {@link Probe} asks the server which it is.
 *
 * <p>Time is counted in the ticks of a timer, and only while a thread waits. So neither an idle
 * connection nor a pause of this process counts against the server.
 */
public final class Deadline implements AutoCloseable {
  /** The system property that sets the limit, in milliseconds. */
  public static final String PROPERTY = "sluice.deadline.ms";

  private static final int TICKS = 160;
  private static final int TICKS_IN_A_HURRY = TICKS / 6;
  private static final int TICKS_TO_ANSWER_A_PROBE = TICKS * 3 / 4;
  private static final int TICKS_BETWEEN_PROBES = TICKS / 20;

  private static final Set<Deadline> OPEN = ConcurrentHashMap.newKeySet();
  private static final ScheduledThreadPoolExecutor TIMER = newTimer();
  private static volatile boolean stopping;

  private final Object server;
  private final Probe probe;
  private final Runnable cut;
  private final Duration tick = limit().dividedBy(TICKS);
  private final Future<?> ticking;
  private final AtomicInteger waiting = new AtomicInteger();
  private final AtomicBoolean alive = new AtomicBoolean();
  private final AtomicBoolean polled = new AtomicBoolean();
  private volatile @Nullable Thread waiter;
  private volatile boolean suspect;
  private volatile boolean probing;
  private volatile @Nullable Duration expiredAfter;

  // Only the timer uses these.
  private int silent;
  private int left = TICKS;

  /** Asks the server, on another connection. */
  public interface Probe {
    /** For a connection whose requests are all short. */
    Probe NONE = () -> false;

    /** Whether the server is at work for the silent connection, and not waiting for it. */
    boolean isBusy() throws SQLException;
  }

  /** Something that waits for the server. */
  public interface Call<T> {
    T run() throws IOException;
  }

  /**
   * Starts the watch.
   *
   * @param server equal for all connections to one server
   * @param cut makes the waiting threads fail, and must not block
   */
  public Deadline(Object server, Probe probe, Runnable cut) {
    this.server = server;
    this.probe = probe;
    this.cut = cut;
    ticking = every(tick, this::tick);
    OPEN.add(this);
  }

  /**
   * Runs an alarm, which must not block, each time that the period passes, until it is cancelled.
   */
  public static Future<?> every(Duration period, Runnable alarm) {
    long nanos = period.toNanos();
    return TIMER.scheduleWithFixedDelay(alarm, nanos, nanos, TimeUnit.NANOSECONDS);
  }

  /** The longest silence that is put up with. */
  public static Duration limit() {
    return Duration.ofMillis(Long.getLong(PROPERTY, 40_000));
  }

  /** For a process that has been told to end: from here on, every deadline is a short one. */
  public static void hurry() {
    stopping = true;
  }

  public static boolean isHurried() {
    return stopping;
  }

  private static ScheduledThreadPoolExecutor newTimer() {
    ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, Deadline::newThread);
    timer.setRemoveOnCancelPolicy(true);
    timer.setKeepAliveTime(5, TimeUnit.SECONDS);
    timer.allowCoreThreadTimeOut(true);
    return timer;
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "sluice-deadline");
    thread.setDaemon(true);
    return thread;
  }

  /** Does something that waits for the server. */
  public <T> T await(Call<T> call) throws IOException {
    waiter = Thread.currentThread();
    waiting.incrementAndGet();
    try {
      return call.run();
    } catch (IOException e) {
      Duration silence = expiredAfter;
      throw silence == null ? e : new NoAnswerException(silence);
    } finally {
      waiting.decrementAndGet();
    }
  }

  /** The server has sent or taken bytes. */
  public void renew() {
    alive.set(true);
  }

  /** A thread has looked for bytes and found none, which is a way of waiting too. */
  void polled() {
    polled.set(true);
  }

  private void tick() {
    boolean awaited = polled.getAndSet(false) || waiting.get() > 0;
    if (alive.getAndSet(false)) {
      suspect = false;
      silent = 0;
      left = TICKS;
    } else if (awaited && expiredAfter == null) {
      Thread thread = waiter;
      // A thread that is told to stop does not sit out even a healthy server's long statement.
      boolean interrupted = thread != null && thread.isInterrupted();
      left = (stopping || suspect || interrupted ? Math.min(left, TICKS_IN_A_HURRY) : left) - 1;
      silent++;
      if (left == 0) {
        expire();
      } else if (left <= TICKS_TO_ANSWER_A_PROBE
          && silent % TICKS_BETWEEN_PROBES == 0
          && !probing
          && !interrupted) {
        probing = true;
        newThread(this::ask).start();
      }
    }
  }

  private void ask() {
    try {
      if (probe.isBusy()) {
        renew();
      }
    } catch (SQLException | RuntimeException e) {
      LoggerFactory.getLogger(Deadline.class).debug("A silent server could not be asked", e);
    } finally {
      probing = false;
    }
  }

  private void expire() {
    expiredAfter = tick.multipliedBy(silent);
    // Closing a run's other connections would otherwise take a whole deadline for each.
    OPEN.stream().filter(other -> other.server.equals(server)).forEach(same -> same.suspect = true);
    cut.run();
  }

  @Override
  public void close() {
    ticking.cancel(false);
    OPEN.remove(this);
  }
}
