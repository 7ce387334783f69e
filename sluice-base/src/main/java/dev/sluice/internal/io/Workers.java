package dev.sluice.internal.io;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs one piece of work on several threads, and stops them all when one fails. */
public final class Workers {
  private Workers() {}

  /** What each thread does. */
  public interface Work {
    void run() throws IOException, InterruptedException;
  }

  /** What a thread does with one item. */
  public interface ItemWork<T> {
    void run(T item) throws IOException;
  }

  /** Does parts 0 to {@code parts - 1}, each once. */
  public static void forEach(String name, int threads, int parts, ItemWork<Integer> work)
      throws IOException {
    drain(name, Math.min(threads, parts), IntStream.range(0, parts).iterator(), work);
  }

  /** Does each item once. The iterator is used by one thread at a time. */
  public static <T> void drain(String name, int threads, Iterator<T> items, ItemWork<T> work)
      throws IOException {
    Shared<T> shared = new Shared<>(items);
    run(
        name,
        threads,
        () -> {
          for (T item = shared.next(); item != null; item = shared.next()) {
            work.run(item);
          }
        });
  }

  /** What a thread does with one item, and with what it has opened for all of them. */
  public interface OwnWork<R, T> {
    void run(R own, T item) throws IOException;
  }

  /** Does each item once, where each thread first opens something of its own. */
  public static <R extends Closeable, T> void drain(
      String name, int threads, Iterator<T> items, Failures.Attempt<R> open, OwnWork<R, T> work)
      throws IOException {
    Shared<T> shared = new Shared<>(items);
    run(
        name,
        threads,
        () -> {
          try (R own = open.run()) {
            for (T item = shared.next(); item != null; item = shared.next()) {
              work.run(own, item);
            }
          }
        });
  }

  /** An iterator from which several threads take. */
  public static final class Shared<T> {
    private final Iterator<T> items;

    public Shared(Iterator<T> items) {
      this.items = items;
    }

    public synchronized @Nullable T next() throws InterruptedIOException {
      checkInterrupt();
      return items.hasNext() ? items.next() : null;
    }
  }

  /** Returns when every thread has ended, and throws the first failure. */
  public static void run(String name, int threads, Work work) throws IOException {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    List<Task<?>> all = new CopyOnWriteArrayList<>();
    Consumer<Throwable> fail =
        error -> {
          if (failure.compareAndSet(null, error)) {
            all.forEach(Task::interrupt);
          }
        };
    Database.Work guarded =
        () -> {
          try {
            if (failure.get() == null) {
              work.run();
            }
          } catch (IOException | InterruptedException | RuntimeException | Error e) {
            fail.accept(e);
          }
        };
    try {
      for (int i = 0; i < threads; i++) {
        all.add(Task.spawn(name + "-" + i, guarded));
      }
      // A task that was not yet listed when another failed has missed its interrupt.
      if (failure.get() != null) {
        all.forEach(Task::interrupt);
      }
      for (Task<?> task : all) {
        task.await();
      }
    } catch (InterruptedException e) {
      fail.accept(e);
      Thread.currentThread().interrupt();
    } catch (RuntimeException | Error e) {
      fail.accept(e);
    }
    for (Task<?> task : all) {
      task.join();
    }
    rethrow(failure.get());
  }

  /** Lets a loop that does no I/O notice that another thread has failed. */
  public static void checkInterrupt() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("Interrupted");
    }
  }

  /** Throws, on this thread, what another thread caught. */
  public static void rethrow(@Nullable Throwable failure) throws IOException {
    if (failure instanceof IOException e) {
      throw e;
    } else if (failure instanceof RuntimeException e) {
      throw e;
    } else if (failure instanceof Error e) {
      throw e;
    } else if (failure != null) {
      throw new InterruptedIOException("Interrupted");
    }
  }
}
