package dev.sluice.internal.formats;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands the splits of all inputs to threads. Each thread takes a file of its own while there are
 * files left, and then helps with the others, so one large file uses every thread and many
 * compressed files are decompressed side by side.
 *
 * <p>A thread holds one split, and each open file the start of another. A row longer than a split
 * goes through one large buffer, which threads take in turn.
 */
public final class InputReader<I extends OpenInput> {
  private final List<I> inputs;
  private final LoadMemory memory;
  private final Progress progress;
  private final String[] digests;
  private final List<Source> open = new ArrayList<>();
  private final ReentrantLock largeBufferLock = new ReentrantLock();
  private @Nullable Buffer largeBuffer;
  private int nextInput;
  private volatile long lastWanted = Long.MAX_VALUE;

  /** One thread's work. */
  public interface Handler<I> extends Closeable {
    void handle(I input, Split split) throws IOException;

    @Override
    default void close() throws IOException {}
  }

  /** Makes a handler for each thread. */
  public interface Handlers<I> {
    Handler<I> create() throws IOException;
  }

  public InputReader(List<I> inputs, LoadMemory memory, Progress progress) {
    this.inputs = inputs;
    this.memory = memory;
    this.progress = progress;
    this.digests = new String[inputs.size()];
  }

  public long bytesNeeded() {
    // A thread opens an input only when it has none, so no more are open than there are threads.
    long whileOpen =
        inputs.stream()
            .map(input -> input.bytesWhileOpen() + input.input().limits().memory())
            .sorted(Comparator.reverseOrder())
            .limit(memory.threads())
            .mapToLong(Long::longValue)
            .sum();
    return memory.rowLimit().bytes() + (2L * memory.threads() + 1) * memory.blockSize() + whileOpen;
  }

  /** Ends the reading early. Every row up to this one is still handed out. */
  public synchronized void stopAfter(long rowId) {
    lastWanted = Math.min(lastWanted, rowId);
  }

  /** The digest of each input, if they were all read to the end. */
  public List<String> digests() {
    return List.of(digests);
  }

  public void read(String stage, Handlers<I> handlers) throws IOException {
    progress.stage(
        stage, inputs.stream().mapToLong(OpenInput::bytesToRead).sum(), Progress.Unit.BYTES);
    try (Closer closer = new Closer()) {
      closer.add(memory.reserve(bytesNeeded(), "reading the input"));
      try {
        Workers.run(stage, memory.threads(), () -> work(handlers));
      } finally {
        largeBuffer = null;
        open.forEach(source -> closer.add(source.splits));
      }
    }
  }

  /** Reads everything with a handler for each thread, and returns those for merging. */
  public <H extends Handler<I>> List<H> gather(String stage, Supplier<H> handlers)
      throws IOException {
    List<H> made = new CopyOnWriteArrayList<>();
    read(
        stage,
        () -> {
          H own = handlers.get();
          made.add(own);
          return own;
        });
    return made;
  }

  private void work(Handlers<I> handlers) throws IOException {
    Splits.Space space =
        new Splits.Space(memory.blockSize(), new Buffer(memory.blockSize()), this::takeLargeBuffer);
    try (Handler<I> handler = handlers.create()) {
      for (Source source = nextSource(); source != null; source = nextSource()) {
        boolean more = true;
        while (more) {
          more = handleSplit(source, space, handler);
        }
      }
    }
  }

  private boolean handleSplit(Source source, Splits.Space space, Handler<I> handler)
      throws IOException {
    try {
      Workers.checkInterrupt();
      Split split = source.next(space);
      if (split != null) {
        handler.handle(source.input, split);
      }
      return split != null;
    } finally {
      if (largeBufferLock.isHeldByCurrentThread()) {
        largeBufferLock.unlock();
      }
    }
  }

  private synchronized @Nullable Source nextSource() throws IOException {
    open.removeIf(source -> source.finished);
    if (nextInput < inputs.size()
        && RowIds.ofInput(inputs.get(nextInput).number(), 0) <= lastWanted) {
      Source source = new Source(nextInput++);
      open.add(source);
      return source;
    }
    // Rotating spreads the helpers over the files that are still open.
    Collections.rotate(open, 1);
    return open.isEmpty() ? null : open.get(0);
  }

  private Buffer takeLargeBuffer() {
    largeBufferLock.lock();
    if (largeBuffer == null) {
      largeBuffer = new Buffer(memory.rowLimit().bytes() + memory.blockSize());
    }
    return largeBuffer;
  }

  private final class Source {
    private final int position;
    private final I input;
    private final Splits splits;
    private volatile boolean finished;

    Source(int position) throws IOException {
      this.position = position;
      this.input = inputs.get(position);
      this.splits = input.splits(progress::advance);
    }

    synchronized @Nullable Split next(Splits.Space space) throws IOException {
      if (finished) {
        return null;
      }
      Split split = null;
      try {
        if (RowIds.ofInput(input.number(), splits.nextLine()) <= lastWanted) {
          split = splits.next(space);
          if (split == null) {
            digests[position] = splits.digest();
            input.input().checkUnchanged();
          }
        }
        return split;
      } finally {
        // Also after a failure, so that no other thread reads on from the middle of a row.
        if (split == null) {
          finished = true;
          splits.close();
        }
      }
    }
  }
}
