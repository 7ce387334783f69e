package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.ReadAhead;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive records of CSV or JSON Lines. A record has a position, whether or not it turns out to
 * be a row. Another thread may decode the first rows ahead, and the source's thread decodes the
 * rest as it comes to them.
 */
abstract class RowBlock implements ReadAhead.Block {
  static final int SIZE = 128 << 10;

  private static final int MOST_AHEAD = 2 * SIZE;

  // A record is these integers.
  private static final int LINE = 0;
  private static final int START = 1;
  private static final int END = 2;
  private static final int CELLS_END = 3;
  private static final int FIELDS = 4;

  Buffer text = new Buffer(0);
  long firstLine;

  private final Buffer cells = new Buffer(0);
  private int[] records = new int[0];
  private int size;
  private @Nullable RowColumns columns;
  private RowColumns.@Nullable Reader reader;

  /** The line of the decoder's row: 0 until it is given this block, and the most at its end. */
  private long decoderLine;

  /** Of the records that were decoded ahead. Null for one that is no row. */
  private final List<RowColumns.@Nullable Outcome> outcomes = new ArrayList<>();

  /** Adds the records, unless that was done while the block was filled. */
  abstract void findRecords();

  abstract Split split();

  /** The bytes of the input's text before a record. */
  abstract long offset(int record);

  abstract InputRecords.Ending ending(int record);

  long checksum(int record, Checksum crc) {
    crc.update(text.array(), start(record), end(record) - start(record));
    return crc.getValue();
  }

  byte[] bytes(int record) {
    return Arrays.copyOfRange(text.array(), start(record), end(record));
  }

  /** Empties it, to be filled again. Nothing is decoded ahead without columns. */
  final void clear(@Nullable RowColumns next) {
    size = 0;
    use(next);
  }

  private void use(@Nullable RowColumns next) {
    reader = Objects.equals(columns, next) ? reader : null;
    columns = next;
    decoderLine = 0;
    outcomes.clear();
    cells.clear();
  }

  final void addRecord(long line, int start, int end) {
    int at = FIELDS * size++;
    if (at == records.length) {
      records = Arrays.copyOf(records, 2 * at + 64 * FIELDS);
    }
    records[at + LINE] = (int) (line - firstLine);
    records[at + START] = start;
    records[at + END] = end;
  }

  final int size() {
    return size;
  }

  final long line(int record) {
    return firstLine + records[FIELDS * record + LINE];
  }

  final int start(int record) {
    return records[FIELDS * record + START];
  }

  final int end(int record) {
    return records[FIELDS * record + END];
  }

  /** Whether it has held a long record, and so is too large to keep for another filling. */
  final boolean isLarge() {
    return text.array().length > 4 * SIZE;
  }

  @Override
  public final long bytes() {
    return 4L * Math.max(SIZE, text.size());
  }

  /** Stops after a bad row, which may change the columns. */
  @Override
  public final void decode() {
    findRecords();
    try {
      boolean good = columns != null && !isLarge();
      for (int record = 0; good && record < size && cells.size() < MOST_AHEAD; record++) {
        RowColumns.Outcome outcome = decode(record);
        records[FIELDS * record + CELLS_END] = cells.size();
        outcomes.add(outcome);
        good = outcome == null || outcome.fault() == null;
      }
    } catch (SluiceException e) {
      // It is met again when its turn comes.
      decoderLine = 0;
    }
  }

  private RowColumns.@Nullable Outcome decode(int record) {
    if (reader == null) {
      reader = requireNonNull(columns).new Reader(cells);
    }
    Decoder decoder = reader.decoder;
    try {
      if (decoderLine == 0) {
        decoder.reset(split());
      }
      while (decoderLine < line(record)) {
        decoderLine = decoder.next() ? decoder.line() : Long.MAX_VALUE;
      }
    } catch (IOException e) {
      throw Failures.explain(e);
    }
    return decoderLine == line(record) ? reader.add() : null;
  }

  /**
   * Fills the buffer with a record's cells, or returns null if it is no row. Records are taken in
   * order.
   */
  RowColumns.@Nullable Outcome take(int record, RowColumns wanted, Buffer row) {
    if (!wanted.equals(columns)) {
      use(wanted);
    }
    if (record < outcomes.size()) {
      int from = record == 0 ? 0 : records[FIELDS * (record - 1) + CELLS_END];
      row.set(cells.array(), from, records[FIELDS * record + CELLS_END] - from);
      return outcomes.get(record);
    }
    cells.clear();
    RowColumns.Outcome outcome = decode(record);
    row.set(cells.array(), 0, cells.size());
    return outcome;
  }
}
