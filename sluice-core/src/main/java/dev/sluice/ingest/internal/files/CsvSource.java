package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.csv.CsvBlocks;
import dev.sluice.internal.formats.csv.CsvInput;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Cuts CSV into blocks. Those of a stream are not read ahead, since a read may wait for ever. */
final class CsvSource implements RowRecords.Source<CsvSource.Block> {
  private final Text text;
  private final CsvInput input;
  private final @Nullable CsvReading reading;
  private final CsvChoices choices;
  private @Nullable CsvSplitter splitter;

  /** Without a reading, the records can only be looked at. */
  CsvSource(Text text, CsvInput input, CsvChoices choices, @Nullable CsvReading reading) {
    this.text = text;
    this.input = input;
    this.choices = choices;
    this.reading = reading;
  }

  @Override
  public RowColumns columns() {
    return requireNonNull(reading).columns();
  }

  @Override
  public long headerLine() {
    return input.headerLine();
  }

  @Override
  public @Nullable Block next(@Nullable Block spare, boolean mayWait) throws IOException {
    if (!mayWait && text.file() == null) {
      return null;
    } else if (splitter == null) {
      splitter = input.splitterOf(text.in(), text.firstLine(), choices.skipFooter());
    }
    Block block = spare == null || spare.isLarge() ? new Block() : spare;
    block.offset = splitter.nextOffset();
    CsvBlock csv;
    try {
      csv = splitter.next(RowBlock.SIZE, block.text, () -> new Buffer(0));
    } catch (SluiceException e) {
      if (splitter.endsInQuotes()) {
        throw new InputRecords.OpenQuote(e);
      }
      throw e;
    }
    if (csv == null) {
      return null;
    } else if (reading != null && choices.skipFooter() == null && !choices.hasBackslashes()) {
      Optional<SluiceException> footer = input.refusalIfLast(csv, splitter.nextLine());
      if (footer.isPresent() && endsHere(splitter)) {
        throw footer.get();
      }
    }
    block.text = csv.text();
    block.firstLine = csv.firstLine();
    block.clear(reading == null ? null : reading.columnsIfKnown());
    return block;
  }

  /** Waits for more of a stream. After a stop, the rows that have arrived are still taken. */
  private static boolean endsHere(CsvSplitter splitter) throws IOException {
    try {
      return splitter.isAtEnd();
    } catch (InterruptedIOException stopped) {
      return false;
    }
  }

  /**
   * Which lines are records decides the positions that are stored, so it does not depend on which
   * of them the decoder takes for rows.
   */
  final class Block extends RowBlock {
    private final int width = input.names().size();
    private final CsvRecords records = new CsvRecords(input.syntax(), 0);
    private long offset;
    private boolean lastIsShort;

    @Override
    void findRecords() {
      records.reset(new CsvBlock(text, firstLine));
      while (records.skip()) {
        // With one column, a blank line is a row that is NULL.
        if (!records.isBlank() || (width == 1 && records.line() > input.headerLine())) {
          addRecord(records.line(), records.recordStart(), records.recordEnd());
          lastIsShort = records.fieldCount() < width;
        }
      }
    }

    /** Where the block ends in the input, without a last record that may be unfinished. */
    long endOfWholeRecords(boolean takesDoubtful) {
      findRecords();
      int last = size() - 1;
      InputRecords.Ending ending = last < 0 ? InputRecords.Ending.WHOLE : ending(last);
      boolean isWhole =
          ending == InputRecords.Ending.WHOLE
              || (ending == InputRecords.Ending.DOUBTFUL && takesDoubtful);
      return isWhole ? offset + text.size() : offset(last);
    }

    @Override
    Split split() {
      return CsvBlocks.of(new CsvBlock(text, firstLine));
    }

    @Override
    long offset(int record) {
      return offset + start(record);
    }

    @Override
    InputRecords.Ending ending(int record) {
      if (end(record) < text.size()) {
        return InputRecords.Ending.WHOLE;
      }
      return lastIsShort ? InputRecords.Ending.CUT_SHORT : InputRecords.Ending.DOUBTFUL;
    }
  }
}
