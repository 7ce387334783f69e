package dev.sluice.cdc;

import dev.sluice.connector.Errors;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes what threads read from a server to the one thread that applies it. It holds its capacity,
 * and one more item of any size for each reader. An item counts until the next is asked for, so
 * large rows go through one at a time.
 */
public final class Handover<T> implements AutoCloseable {
  private record Item<T>(T value, long bytes) {}

  private final Queue<Item<T>> items = new ArrayDeque<>();
  private final long capacity;
  private long held;
  private long lastTaken;
  private boolean closed;
  private @Nullable Throwable failure;

  /** The work of a thread that reads. */
  public interface Reader {
    void run() throws IOException, SQLException;
  }

  public Handover(long capacity) {
    this.capacity = capacity;
  }

  /** Starts a reader. If it fails, {@link #poll} throws once the items before that are taken. */
  public Thread start(String name, Reader reader) {
    Thread thread =
        new Thread(
            () -> {
              try {
                reader.run();
              } catch (IOException | SQLException | RuntimeException | Error e) {
                fail(e);
              }
            },
            "sluice-" + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private synchronized void fail(Throwable error) {
    failure = failure != null ? failure : error;
    notifyAll();
  }

  /** Never waits. Call {@link #awaitRoom} before reading more. */
  public synchronized void put(T item, long bytes) {
    items.add(new Item<>(item, bytes));
    held += bytes;
    notifyAll();
  }

  /** Returns false if there is still no room after that time, or this is closed. */
  public synchronized boolean awaitRoom(Duration wait) {
    try {
      await(wait, () -> closed || held < capacity);
    } catch (InterruptedException e) {
      // Nothing interrupts a reader, unless the process is ending.
      Thread.currentThread().interrupt();
      closed = true;
      fail(e);
    }
    return !closed && held < capacity;
  }

  /** Returns false once this is closed. */
  public boolean awaitRoom() {
    return awaitRoom(ChronoUnit.CENTURIES.getDuration());
  }

  private void await(Duration wait, BooleanSupplier condition) throws InterruptedException {
    long end = System.nanoTime() + wait.toNanos();
    for (long left = wait.toNanos();
        left > 0 && !condition.getAsBoolean();
        left = end - System.nanoTime()) {
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
  }

  /** The next item, or null if none came in that time. */
  public synchronized @Nullable T poll(Duration wait) throws SQLException, InterruptedException {
    held -= lastTaken;
    lastTaken = 0;
    notifyAll();
    await(wait, () -> !items.isEmpty() || failure != null);
    Item<T> item = items.poll();
    if (item != null) {
      lastTaken = item.bytes();
      return item.value();
    } else if (failure instanceof SQLException refusal) {
      throw refusal;
    } else if (failure instanceof IOException broken) {
      throw new SQLException(Errors.reason(broken), "08006", broken);
    } else if (failure != null) {
      throw Errors.explain(failure);
    }
    return null;
  }

  public synchronized boolean isClosed() {
    return closed;
  }

  /** Tells the readers to end. */
  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }
}
