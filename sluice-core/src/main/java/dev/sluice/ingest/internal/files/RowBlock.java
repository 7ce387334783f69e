package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.InsertBuffer;
import dev.sluice.ingest.TableWriter;
import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.io.ReadAhead;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive records of CSV or JSON Lines. Another thread may decode the first rows ahead, and the
 * source's thread decodes the rest as it comes to them.
 */
final class RowBlock implements ReadAhead.Block {
  static final int SIZE = 128 << 10;

  private static final int MOST_AHEAD = 2 * SIZE;

  /** What a record takes beside its text and its cells. */
  private static final int RECORD_BYTES = 80;

  final Buffer text = new Buffer(0);
  final List<TextRecord> records = new ArrayList<>();

  private final Buffer cells = new Buffer(0);
  private final Buffer scratch = new Buffer(0);

  /** Gathers the plain new rows that follow the first record. It is kept for the next filling. */
  private @Nullable InsertBuffer inserts;

  private long lines;
  private @Nullable Supplier<Split> finder;
  private @Nullable Split split;
  private @Nullable RowColumns columns;
  private RowColumns.@Nullable Reader reader;

  /** The line of the decoder's row: 0 until it is given this block, and the most at its end. */
  private long decoderLine;

  /** Of the records that were decoded ahead. Null for one that is no row. */
  private final List<RowColumns.@Nullable Outcome> outcomes = new ArrayList<>();

  /** Where the cells of each of those start, and where the last end. */
  private int[] starts = new int[0];

  /** An empty block. The spare one is not used again if it has grown for a long record. */
  static RowBlock reusing(@Nullable RowBlock spare) {
    RowBlock block = spare == null || spare.isLarge() ? new RowBlock() : spare;
    block.text.clear();
    block.records.clear();
    return block;
  }

  /**
   * Ends the filling. Nothing is decoded ahead without columns.
   *
   * @param finding is run on any thread. It adds the records, unless that has been done, and gives
   *     the text as a decoder takes it
   */
  RowBlock filled(long lineCount, Supplier<Split> finding, @Nullable RowColumns next) {
    lines = lineCount;
    finder = finding;
    use(next);
    return this;
  }

  private void use(@Nullable RowColumns next) {
    reader = Objects.equals(columns, next) ? reader : null;
    inserts = reader != null && inserts != null && inserts.rows() == 0 ? inserts : null;
    columns = next;
    decoderLine = 0;
    outcomes.clear();
    cells.clear();
  }

  private boolean isLarge() {
    return text.array().length > 4 * SIZE;
  }

  @Override
  public long bytes() {
    return 5L * Math.max(SIZE, text.size()) + RECORD_BYTES * lines;
  }

  /** Stops after a bad row, which may change the columns. */
  @Override
  public void decode() {
    split = requireNonNull(finder).get();
    starts = new int[records.size() + 1];
    try {
      boolean good = columns != null && !isLarge();
      for (int record = 0; good && record < records.size() && cells.size() < MOST_AHEAD; record++) {
        RowColumns.Outcome outcome = decode(records.get(record).line());
        starts[record + 1] = cells.size();
        outcomes.add(outcome);
        good = outcome == null || outcome.fault() == null;
        gather(record, outcome);
      }
    } catch (SluiceException e) {
      // It is met again when its turn comes.
      decoderLine = 0;
    }
  }

  private void gather(int record, RowColumns.@Nullable Outcome outcome) {
    if (inserts != null
        && inserts.rows() == record - 1
        && outcome != null
        && outcome.isNewRow()
        && records.get(record).ending() == TextRecord.Ending.WHOLE) {
      scratch.set(cells.array(), starts[record], cells.size() - starts[record]);
      inserts.add(scratch);
    }
  }

  /** The rows that were gathered, if any. The writer has just taken the first record. */
  InsertBuffer gathered(TableWriter writer) {
    inserts = inserts != null ? inserts : writer.newInsertBuffer();
    return inserts;
  }

  private RowColumns.@Nullable Outcome decode(long line) {
    if (reader == null) {
      reader = requireNonNull(columns).new Reader(cells);
    }
    Decoder decoder = reader.decoder;
    if (decoderLine == 0) {
      decoder.reset(requireNonNull(split));
    }
    while (decoderLine < line) {
      decoderLine = decoder.next() ? decoder.line() : Long.MAX_VALUE;
    }

    return decoderLine == line ? reader.add() : null;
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
      row.set(cells.array(), starts[record], starts[record + 1] - starts[record]);
      return outcomes.get(record);
    }
    cells.clear();
    RowColumns.Outcome outcome = decode(records.get(record).line());
    row.set(cells.array(), 0, cells.size());
    return outcome;
  }
}
