package dev.sluice.load.internal.input;

import dev.sluice.Progress;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.TextFile;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Workers;
import dev.sluice.load.internal.plan.LoadMemory;
import dev.sluice.load.internal.plan.RowIds;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Hands the blocks of all inputs to threads. Each thread takes a file of its own while there are
 * files left, and then helps with the others, so one large file uses every thread and many
 * compressed files are decompressed side by side.
 *
 * <p>A thread holds one block, and each open file the start of another. A row longer than a block
 * goes through one large buffer, which threads take in turn.
 */
public final class InputReader {
  private final List<CsvInput> inputs;
  private final LoadMemory memory;
  private final Progress progress;
  private final String[] digests;
  private final List<Source> open = new ArrayList<>();
  private final ReentrantLock largeBufferLock = new ReentrantLock();
  private @Nullable Buffer largeBuffer;
  private int nextInput;
  private volatile long lastWanted = Long.MAX_VALUE;

  /** One thread's work. */
  public interface Handler extends Closeable {
    void handle(CsvInput input, CsvBlock block) throws IOException;
  }

  /** Makes a handler for each thread. */
  public interface Handlers {
    Handler create() throws IOException;
  }

  public InputReader(List<CsvInput> inputs, LoadMemory memory, Progress progress) {
    this.inputs = inputs;
    this.memory = memory;
    this.progress = progress;
    this.digests = new String[inputs.size()];
  }

  public static long bytesNeeded(LoadMemory memory) {
    return memory.rowLimit().bytes() + (2L * memory.threads() + 1) * memory.blockSize();
  }

  /** Ends the reading early. Every row up to this one is still handed out. */
  public synchronized void stopAfter(long rowId) {
    lastWanted = Math.min(lastWanted, rowId);
  }

  /** The digest of each input, if they were all read to the end. */
  public List<String> digests() {
    return List.of(digests);
  }

  public void read(String stage, Handlers handlers) throws IOException {
    progress.stage(
        stage,
        inputs.stream().mapToLong(input -> input.input().bytes()).sum(),
        Progress.Unit.BYTES);
    try (Closer closer = new Closer()) {
      closer.add(memory.reserve(bytesNeeded(memory), "reading the input"));
      try {
        Workers.run(stage, memory.threads(), () -> work(handlers));
      } finally {
        largeBuffer = null;
        open.forEach(source -> closer.add(source.text));
      }
    }
  }

  private void work(Handlers handlers) throws IOException {
    Buffer small = new Buffer(memory.blockSize());
    try (Handler handler = handlers.create()) {
      for (Source source = nextSource(); source != null; source = nextSource()) {
        boolean more = true;
        while (more) {
          more = handleBlock(source, small, handler);
        }
      }
    }
  }

  private boolean handleBlock(Source source, Buffer small, Handler handler) throws IOException {
    try {
      Workers.checkInterrupt();
      CsvBlock block = source.next(small);
      if (block != null) {
        handler.handle(source.input, block);
      }
      return block != null;
    } finally {
      if (largeBufferLock.isHeldByCurrentThread()) {
        largeBufferLock.unlock();
      }
    }
  }

  private synchronized @Nullable Source nextSource() throws IOException {
    open.removeIf(source -> source.finished);
    if (nextInput < inputs.size() && RowIds.ofInput(nextInput, 0) <= lastWanted) {
      Source source = new Source(inputs.get(nextInput++));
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
    private final CsvInput input;
    private final TextFile text;
    private final CsvSplitter splitter;
    private volatile boolean finished;

    Source(CsvInput input) throws IOException {
      this.input = input;
      this.text = input.input().open(progress::advance);
      this.splitter =
          new CsvSplitter(text, input.name(), input.header().delimiter(), memory.rowLimit());
    }

    synchronized @Nullable CsvBlock next(Buffer small) throws IOException {
      if (finished) {
        return null;
      }
      CsvBlock block = null;
      try {
        if (RowIds.ofInput(input.number(), splitter.nextLine()) <= lastWanted) {
          block = splitter.next(memory.blockSize(), small, InputReader.this::takeLargeBuffer);
          if (block == null) {
            digests[input.number()] = text.digest();
            input.input().checkUnchanged();
          }
        }
        return block;
      } finally {
        // Also after a failure, so that no other thread reads on from the middle of a row.
        if (block == null) {
          finished = true;
          text.close();
        }
      }
    }
  }
}
