package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.TableWriter;
import dev.sluice.internal.io.ReadAhead;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** The records of CSV or JSON Lines, whose rows go through the decoders that {@code load} uses. */
final class RowRecords<B extends RowBlock> implements InputRecords, InputRow {
  private static final long READ_AHEAD = 2 << 20;

  private final Source<B> source;
  private final String name;
  private final RowChanges changes;
  private final ReadAhead<B> blocks;
  private final Buffer cells = new Buffer(0);
  private @Nullable B block;
  private int record;
  private RowColumns.@Nullable Outcome outcome;

  /** The blocks of one input in one format. */
  interface Source<B extends RowBlock> extends ReadAhead.Source<B> {
    RowColumns columns();

    /** Changes the columns if a bad row shows that it needs others, and returns whether it did. */
    default boolean widenFor(B block, int record) {
      return false;
    }

    /** The lines up to this one hold no rows. */
    default long headerLine() {
      return 0;
    }
  }

  RowRecords(Source<B> source, String name, RowChanges changes, @Nullable Executor helpers) {
    this.source = source;
    this.name = name;
    this.changes = changes;
    this.blocks = new ReadAhead<>(source, helpers, READ_AHEAD);
  }

  private B block() {
    return requireNonNull(block);
  }

  @Override
  public boolean next() throws IOException {
    record++;
    while (block == null || record >= block.size()) {
      try {
        block = blocks.next();
      } catch (SluiceException e) {
        throw afterEarlierRows(e);
      }
      record = 0;
      if (block == null) {
        return false;
      }
    }
    return true;
  }

  @Override
  public long line() {
    return block().line(record);
  }

  @Override
  public long offset() {
    return block().offset(record);
  }

  @Override
  public long checksum(Checksum crc) {
    return block().checksum(record, crc);
  }

  @Override
  public Ending ending() {
    return block().ending(record);
  }

  @Override
  public boolean isHeader() {
    return line() <= source.headerLine();
  }

  @Override
  public void send(Position position) {
    try {
      outcome = isHeader() ? null : decode();
    } catch (SluiceException e) {
      throw afterEarlierRows(e);
    }
    if (outcome != null) {
      changes.accept(position, this);
    }
  }

  private RowColumns.@Nullable Outcome decode() {
    RowColumns.Outcome decoded = block().take(record, source.columns(), cells);
    try {
      while (decoded != null && decoded.fault() != null && source.widenFor(block(), record)) {
        decoded = block().take(record, source.columns(), cells);
      }
      return decoded;
    } catch (SluiceException e) {
      return new RowColumns.Outcome(requireNonNull(decoded).tag(), e);
    }
  }

  @Override
  public ChangeTag tag() {
    return requireNonNull(outcome).tag();
  }

  @Override
  public Buffer cells() {
    return cells;
  }

  @Override
  public TableWriter writer() {
    SluiceException fault = requireNonNull(outcome).fault();
    if (fault == null) {
      return source.columns().writer();
    }
    // An unread change tag is no bad event: every row has one.
    throw fault.code() == ErrorCode.BAD_INPUT && !fault.rawMessage().endsWith(".")
        ? new SluiceException(fault.code(), place() + ": " + fault.rawMessage() + ".", fault)
        : afterEarlierRows(fault);
  }

  /** Unlike a load, an ingestion keeps the rows before a refusal. */
  private static SluiceException afterEarlierRows(SluiceException refusal) {
    String message = refusal.rawMessage().replace(" Nothing was loaded.", "");
    return message.equals(refusal.rawMessage())
        ? refusal
        : new SluiceException(refusal.code(), message, refusal);
  }

  @Override
  public String place() {
    return name + ", line " + line();
  }

  @Override
  public byte[] bytes() {
    return block().bytes(record);
  }
}
