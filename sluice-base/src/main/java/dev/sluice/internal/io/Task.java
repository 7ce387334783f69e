package dev.sluice.internal.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Work that runs on the process's one pool of threads. The pool starts a thread whenever none is
 * idle, so each caller bounds its own number of tasks.
 */
public final class Task<T> {
  private static final String IDLE = "idle-sluice";
  private static final Executor POOL =
      new ThreadPoolExecutor(
          0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), Task::newThread);

  private final CountDownLatch ended = new CountDownLatch(1);
  private @Nullable T result;
  private @Nullable Throwable failure;

  // Guarded by this.
  private @Nullable Thread runner;
  private boolean interrupted;

  private Task() {}

  /** Starts the work at once, on a thread that has this name and the caller's class loader. */
  public static <T> Task<T> start(String name, Failures.Attempt<T> work) {
    Task<T> task = new Task<>();
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    POOL.execute(() -> task.run("sluice-" + name, loader, work));
    return task;
  }

  /** Like {@link #start}, for work with no result. */
  public static Task<?> spawn(String name, Database.Work work) {
    return start(
        name,
        () -> {
          work.run();
          return true;
        });
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, IDLE);
    thread.setDaemon(true);
    return thread;
  }

  private void run(String name, @Nullable ClassLoader loader, Failures.Attempt<T> work) {
    Thread thread = Thread.currentThread();
    try {
      thread.setName(name);
      thread.setContextClassLoader(loader);
      runOn(thread);
      result = work.run();
    } catch (IOException | RuntimeException | Error e) {
      failure = e;
    } finally {
      runOn(null);
      thread.setName(IDLE);
      thread.setContextClassLoader(null);
      ended.countDown();
    }
  }

  private synchronized void runOn(@Nullable Thread thread) {
    runner = thread;
    if (interrupted) {
      interrupt();
    }
  }

  /** Interrupts this work, now or when it begins, and never the thread's next. */
  public synchronized void interrupt() {
    interrupted = true;
    if (runner != null) {
      runner.interrupt();
    }
  }

  /** Waits for the end, whether that is a result or a failure. */
  public void await() throws InterruptedException {
    ended.await();
  }

  /** Waits for the end, also when interrupted, and throws what the work threw. */
  public T join() throws IOException {
    boolean asked = false;
    while (ended.getCount() > 0) {
      try {
        await();
      } catch (InterruptedException e) {
        asked = true;
      }
    }
    if (asked) {
      Thread.currentThread().interrupt();
    }
    Workers.rethrow(failure);
    return requireNonNull(result);
  }
}
