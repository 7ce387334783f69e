package dev.sluice.ingest.internal.files;

import dev.sluice.SluiceException;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Cuts CSV into blocks. Those of a file are read a few ahead, for a helper to parse. Those of a
 * stream are not, since a read may wait for ever. It holds about 3 MiB at most, and one long
 * record.
 */
final class BlockQueue {
  static final int BLOCK = 128 << 10;

  /** Also all that a stream shows of itself before its types are guessed. */
  private static final int FIRST_BLOCK = 2 << 20;

  private static final int AHEAD = 3;

  private final Text text;
  private final CsvHeader header;
  private final CsvSplitter splitter;
  private final @Nullable Executor helper;
  private final Buffer large = new Buffer(0);
  private final Deque<BlockRows> waiting = new ArrayDeque<>();
  private final Deque<BlockRows> spare = new ArrayDeque<>();
  private BlockRows current;
  private long offset;
  private boolean ended;
  private boolean largeIsTaken;

  /** Why the block after those that wait could not be read. */
  private @Nullable Exception failure;

  BlockQueue(Text text, CsvHeader header, RowLimit limit, @Nullable Executor helper) {
    this.text = text;
    this.header = header;
    this.helper = text.file() == null ? null : helper;
    this.splitter =
        CsvSplitter.ofArriving(text.in(), text.name(), header.delimiter(), limit, text.firstLine());
    this.current = new BlockRows(text.name(), header);
  }

  /** It has no records before the first {@link #advance}. */
  BlockRows current() {
    return current;
  }

  /** Returns false at the end. Nothing is parsed ahead until the columns are known. */
  boolean advance(@Nullable CsvColumns columns) throws IOException {
    spare.push(current);
    if (waiting.isEmpty()) {
      largeIsTaken = false;
      read();
    }
    while (helper != null && columns != null && !largeIsTaken && waiting.size() <= AHEAD) {
      BlockRows next = read();
      if (next == null) {
        break;
      }
      helper.execute(() -> next.parseAhead(columns));
    }
    if (waiting.isEmpty()) {
      Workers.rethrow(failure);
      return false;
    }
    current = waiting.remove();
    current.begin();
    return true;
  }

  private @Nullable BlockRows read() {
    if (ended) {
      return null;
    }
    BlockRows rows = spare.isEmpty() ? new BlockRows(text.name(), header) : spare.pop();
    CsvBlock block = split(rows.room);
    if (block == null) {
      ended = true;
      return null;
    }
    rows.reset(block, offset);
    offset += block.text().size();
    waiting.add(rows);
    return rows;
  }

  private @Nullable CsvBlock split(Buffer room) {
    try {
      return splitter.next(
          offset == 0 && text.file() == null ? FIRST_BLOCK : BLOCK,
          room,
          () -> {
            largeIsTaken = true;
            return large;
          });
    } catch (SluiceException e) {
      failure = splitter.endsInQuotes() ? new InputRecords.OpenQuote(e) : e;
    } catch (IOException e) {
      failure = e;
    }
    return null;
  }
}
