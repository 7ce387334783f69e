package dev.sluice.ingest.internal.files;

import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A stream, decoded on a thread of its own, so that waiting for it holds up neither a commit nor a
 * stop. After an interrupt it gives what has already been taken from the stream, and then throws
 * {@link InterruptedIOException}.
 */
final class Pipe extends BulkInput {
  private static final int CHUNK = 64 << 10;
  private static final int CHUNKS = 32;
  private static final long QUIET_MILLIS = 250;

  private final BlockingQueue<ByteBuffer> chunks = new ArrayBlockingQueue<>(CHUNKS);
  private final ByteBuffer end = ByteBuffer.allocate(0);
  private final Runnable whenQuiet;
  private final Thread pump;
  private volatile @Nullable Throwable failure;
  private volatile boolean stopping;
  private ByteBuffer current = ByteBuffer.allocate(0);
  private boolean ended;

  /**
   * The work is run, on the reader's thread, each time that a wait for text has lasted a moment.
   */
  Pipe(Failures.Attempt<InputStream> stream, LongConsumer listener, Runnable whenQuiet) {
    this.whenQuiet = whenQuiet;
    this.pump = new Thread(() -> pump(stream, listener), "sluice-input");
    pump.setDaemon(true);
    pump.start();
  }

  private void pump(Failures.Attempt<InputStream> stream, LongConsumer listener) {
    try {
      try (InputStream text = stream.run()) {
        byte[] chunk = new byte[CHUNK];
        for (int count = 0; count >= 0; count = text.read(chunk)) {
          if (count > 0) {
            listener.accept(count);
            chunks.put(ByteBuffer.wrap(Arrays.copyOf(chunk, count)));
          }
          if (stopping) {
            return;
          }
        }
      } catch (IOException | RuntimeException | Error e) {
        failure = e;
      }
      chunks.put(end);
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  /** Gives a writer that has much to say the time to say enough for types to be guessed. */
  void awaitBacklog() {
    for (int waits = 0; waits < 20 && pump.isAlive() && chunks.remainingCapacity() > 0; waits++) {
      Feed.pause(Duration.ofMillis(10));
    }
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    int count = 0;
    while (count < length && !ended) {
      if (!current.hasRemaining()) {
        ByteBuffer next = count > 0 ? chunks.poll() : await();
        if (next == null) {
          break;
        }
        current = next;
        ended = next.capacity() == 0;
      }
      int step = Math.min(length - count, current.remaining());
      current.get(target, from + count, step);
      count += step;
    }
    if (count == 0 && ended) {
      Workers.rethrow(failure);
      return -1;
    }
    return count;
  }

  private ByteBuffer await() throws InterruptedIOException {
    while (true) {
      try {
        ByteBuffer next = chunks.poll(QUIET_MILLIS, TimeUnit.MILLISECONDS);
        if (next != null) {
          return next;
        } else if (stopping) {
          throw new InterruptedIOException("Stopped");
        }
        whenQuiet.run();
      } catch (InterruptedException e) {
        stopping = true;
      }
    }
  }

  @Override
  public int available() {
    // At the end a read does not wait either.
    return ended || current.hasRemaining() || !chunks.isEmpty() ? 1 : 0;
  }

  boolean isStopping() {
    return stopping;
  }

  @Override
  public void close() {
    pump.interrupt();
    if (stopping) {
      Thread.currentThread().interrupt();
    }
  }
}
