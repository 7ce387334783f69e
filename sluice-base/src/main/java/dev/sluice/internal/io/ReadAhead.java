package dev.sluice.internal.io;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives one reader the blocks of an input, decoded and in their order. Helper threads decode later
 * blocks while the reader works on the current one, and the reader decodes too instead of waiting
 * for them.
 *
 * <p>The source is called only on the reader's thread, and may wait only when every earlier block
 * has been taken, so a quiet stream holds nothing back. A failure is thrown in its turn. Nothing
 * needs closing.
 *
 * <p>It holds the current block, the given number of bytes, and one more block.
 */
public final class ReadAhead<B extends ReadAhead.Block> {
  /** A part of the input that can be decoded without the others. */
  public interface Block {
    /** Is called once after each filling, on any thread. */
    void decode();

    /** The most memory that it holds once it is decoded. Is asked before the decoding. */
    long bytes();
  }

  /** Cuts the input into blocks. */
  public interface Source<B> {
    /**
     * Returns the next block, or null at the end of the input.
     *
     * @param spare a block that the reader has finished with, which may be filled again
     * @param mayWait if false, null may also mean that no block is ready yet
     */
    @Nullable B next(@Nullable B spare, boolean mayWait) throws IOException;
  }

  /** A block on its way to the reader. The first thread to run it decodes it. */
  private static final class Decoding<B extends Block> implements Runnable {
    final long bytes;

    /** Emptied when decoding starts, so that a task left in a helper's queue holds no block. */
    private final AtomicReference<@Nullable B> undecoded;

    /** Completes with what decoding threw, or with null. */
    private final CompletableFuture<@Nullable Throwable> outcome = new CompletableFuture<>();

    Decoding(B block) {
      this.bytes = block.bytes();
      this.undecoded = new AtomicReference<>(block);
    }

    @Override
    public void run() {
      B block = undecoded.getAndSet(null);
      if (block != null) {
        try {
          block.decode();
          outcome.complete(null);
        } catch (RuntimeException | Error e) {
          outcome.complete(e);
        }
      }
    }
  }

  private record Waiting<B extends Block>(B block, Decoding<B> task) {}

  private final Source<B> source;
  private final @Nullable Executor helpers;
  private final long mostBytes;
  private final Deque<Waiting<B>> waiting = new ArrayDeque<>();
  private long waitingBytes;
  private @Nullable B current;
  private @Nullable B spare;

  /** Why the block after those that wait could not be read. */
  private @Nullable Exception failure;

  /** With no helpers, nothing is read ahead. */
  public ReadAhead(Source<B> source, @Nullable Executor helpers, long mostBytes) {
    this.source = source;
    this.helpers = helpers;
    this.mostBytes = mostBytes;
  }

  /**
   * The helpers for work that may use so many threads, the reader's included, or null if that is
   * one. They end when they are idle.
   */
  public static @Nullable Executor helpers(int threads) {
    if (threads <= 1) {
      return null;
    }
    Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
    Semaphore idle = new Semaphore(threads - 1);
    Database.Work help =
        () -> {
          do {
            for (Runnable next = queue.poll(); next != null; next = queue.poll()) {
              next.run();
            }
            idle.release();
          } while (!queue.isEmpty() && idle.tryAcquire());
        };
    return decoding -> {
      queue.add(decoding);
      if (idle.tryAcquire()) {
        Task.spawn("helper", help);
      }
    };
  }

  /** The next block, or null at the end. The block before it must not be used any more. */
  public @Nullable B next() throws IOException {
    spare = current != null ? current : spare;
    current = null;
    if (waiting.isEmpty() && !read(true)) {
      Workers.rethrow(failure);
      return null;
    }
    Waiting<B> first = waiting.remove();
    waitingBytes -= first.task().bytes;
    boolean more = helpers != null && first.task().bytes < mostBytes;
    while (more && waitingBytes < mostBytes) {
      more = read(false);
    }
    first.task().run();
    for (Waiting<B> later : waiting) {
      if (first.task().outcome.isDone()) {
        break;
      }
      later.task().run();
    }
    Workers.rethrow(first.task().outcome.join());
    current = first.block();
    return current;
  }

  /** The current block and those that wait. Other threads may be decoding the latter. */
  public List<B> unfinished() {
    return Stream.concat(Stream.ofNullable(current), waiting.stream().map(Waiting::block)).toList();
  }

  private boolean read(boolean mayWait) {
    B block = null;
    try {
      block = failure == null ? source.next(spare, mayWait) : null;
    } catch (IOException | RuntimeException e) {
      failure = e;
    }
    if (block == null) {
      return false;
    }
    spare = null;
    Decoding<B> task = new Decoding<>(block);
    waiting.add(new Waiting<>(block, task));
    waitingBytes += task.bytes;
    if (helpers != null && !mayWait) {
      helpers.execute(task);
    }
    return true;
  }
}
