package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.InsertBuffer;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TableWriter;
import dev.sluice.ingest.internal.batch.BatchIngestion;
import dev.sluice.ingest.internal.debezium.BadEvents;
import dev.sluice.internal.io.ReadAhead;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The records of CSV or JSON Lines, whose rows go through the decoders that {@code load} uses. */
final class RowRecords implements InputRecords {
  /** Room for about two blocks. */
  private static final long AHEAD_BYTES_PER_THREAD = 3 << 19;

  /** More threads would only wait for the source's. */
  private static final int MOST_THREADS = 8;

  private final BatchIngestion ingestion;
  private final Source source;
  private final RowChanges changes;
  private final ReadAhead<RowBlock> blocks;
  private final Buffer cells = new Buffer(0);
  private @Nullable RowBlock block;
  private int index;

  /** Whether the last record was a row, and the writer took it. */
  private boolean written;

  /** The blocks of one input in one format. */
  interface Source extends ReadAhead.Source<RowBlock> {
    RowColumns columns();

    /**
     * Changes the columns if a bad row shows that it needs others, and returns whether it did.
     *
     * @param taken has the rows that were read after it
     */
    default boolean widenFor(TextRecord row, ReadAhead<RowBlock> taken) {
      return false;
    }

    /** The lines up to this one hold no rows. */
    default long headerLine() {
      return 0;
    }
  }

  RowRecords(Source source, RowChanges changes, BatchIngestion ingestion) {
    int useful = Math.min(ingestion.threads(), MOST_THREADS);
    this.ingestion = ingestion;
    this.source = source;
    this.changes = changes;
    this.blocks =
        new ReadAhead<>(source, ReadAhead.helpers(useful), useful * AHEAD_BYTES_PER_THREAD);
  }

  private TextRecord record() {
    return requireNonNull(block).records.get(index);
  }

  @Override
  public @Nullable TextRecord next() throws IOException {
    index++;
    while (block == null || index >= block.records.size()) {
      try {
        block = blocks.next();
      } catch (SluiceException e) {
        throw afterEarlierRows(e);
      }
      index = 0;
      if (block == null) {
        return null;
      }
    }
    return record();
  }

  @Override
  public boolean isHeader() {
    return record().line() <= source.headerLine();
  }

  @Override
  public void send(Position position) {
    RowColumns.Outcome outcome;
    written = false;
    try {
      outcome = isHeader() ? null : decode();
    } catch (SluiceException e) {
      throw afterEarlierRows(e);
    }
    if (outcome == null) {
      return;
    }
    SluiceException fault = outcome.fault() == null ? null : placed(outcome.fault());
    TableWriter writer = null;
    try {
      writer = fault == null ? source.columns().writer() : null;
    } catch (SluiceException e) {
      fault = e;
    }
    written =
        changes.accept(
            new RowChanges.Change(position, record(), outcome.tag(), cells, writer, fault));
  }

  @Override
  public List<Position> sendGathered(Function<TextRecord, Position> advance) {
    if (index != 0 || !written) {
      return List.of();
    }
    InsertBuffer rows = requireNonNull(block).gathered(source.columns().writer());
    if (rows.rows() == 0 || !ingestion.takesAtOnce(rows.rows(), rows.bytes())) {
      return List.of();
    }
    List<Position> positions =
        block.records.subList(1, 1 + rows.rows()).stream().map(advance).toList();
    while (rows.rows() > 0) {
      try {
        rows.apply(
            number -> {
              index = number + 1;
              return positions.get(number);
            });
      } catch (SluiceException e) {
        BadEvents.report(ingestion, e, positions.get(index - 1), record().place(), record()::value);
      }
    }
    index = positions.size();
    return positions;
  }

  private RowColumns.@Nullable Outcome decode() {
    if (record().longLine() != null) {
      return source.columns().tooLong();
    }
    RowColumns.Outcome decoded = requireNonNull(block).take(index, source.columns(), cells);
    try {
      while (decoded != null && decoded.fault() != null && source.widenFor(record(), blocks)) {
        decoded = requireNonNull(block).take(index, source.columns(), cells);
      }
      return decoded;
    } catch (SluiceException e) {
      return new RowColumns.Outcome(requireNonNull(decoded).tag(), e);
    }
  }

  /** An unread change tag is no bad event: every row has one. */
  private SluiceException placed(SluiceException fault) {
    return fault.code() == ErrorCode.BAD_INPUT && !fault.rawMessage().endsWith(".")
        ? new SluiceException(
            fault.code(), record().place() + ": " + fault.rawMessage() + ".", fault)
        : afterEarlierRows(fault);
  }

  /** Unlike a load, an ingestion keeps the rows before a refusal. */
  private static SluiceException afterEarlierRows(SluiceException refusal) {
    String message = refusal.rawMessage().replace(" Nothing was loaded.", "");
    return message.equals(refusal.rawMessage())
        ? refusal
        : new SluiceException(refusal.code(), message, refusal);
  }
}
