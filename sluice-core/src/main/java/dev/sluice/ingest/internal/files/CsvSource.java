package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.SluiceException;
import dev.sluice.ingest.internal.files.TextRecord.Ending;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.csv.CsvBlocks;
import dev.sluice.internal.formats.csv.CsvInput;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Cuts CSV into blocks. Those of a stream are not read ahead, since a read may wait for ever. */
final class CsvSource implements RowRecords.Source {
  private final Text text;
  private final CsvInput input;
  private final @Nullable CsvStart start;
  private final CsvChoices choices;
  private @Nullable CsvSplitter splitter;

  /** Without a start, the records can only be looked at. */
  CsvSource(Text text, CsvInput input, CsvChoices choices, @Nullable CsvStart start) {
    this.text = text;
    this.input = input;
    this.choices = choices;
    this.start = start;
  }

  @Override
  public RowColumns columns() {
    return requireNonNull(start).columns();
  }

  @Override
  public long headerLine() {
    return input.headerLine();
  }

  @Override
  public @Nullable RowBlock next(@Nullable RowBlock spare, boolean mayWait) throws IOException {
    if (!mayWait && text.file() == null) {
      return null;
    } else if (splitter == null) {
      splitter = input.splitterOf(text.in(), text.firstLine(), choices.skipFooter());
    }
    RowBlock block = RowBlock.reusing(spare);
    long offset = splitter.nextOffset();
    CsvBlock csv;
    try {
      csv = splitter.next(RowBlock.SIZE, block.text, () -> block.text);
    } catch (SluiceException e) {
      if (splitter.endsInQuotes()) {
        throw new InputRecords.OpenQuote(e);
      }
      throw e;
    }
    if (csv == null) {
      return null;
    } else if (start != null && choices.skipFooter() == null && !choices.hasBackslashes()) {
      Optional<SluiceException> footer = input.refusalIfLast(csv, splitter.nextLine());
      if (footer.isPresent() && endsHere(splitter)) {
        throw footer.get();
      }
    }
    return block.filled(
        splitter.nextLine() - csv.firstLine(),
        () -> findRecords(csv, offset, block.records),
        start == null ? null : start.columnsIfKnown());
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
  private Split findRecords(CsvBlock csv, long offset, List<TextRecord> found) {
    int width = input.names().size();
    CsvRecords records = new CsvRecords(input.syntax(), 0);
    records.reset(csv);
    while (records.skip()) {
      // With one column, a blank line is a row that is NULL.
      if (!records.isBlank() || (width == 1 && records.line() > input.headerLine())) {
        int from = records.recordStart();
        int to = records.recordEnd();
        Ending unended = records.fieldCount() < width ? Ending.CUT_SHORT : Ending.DOUBTFUL;
        Ending ending = to < csv.text().size() ? Ending.WHOLE : unended;
        found.add(
            TextRecord.of(
                text.name(), records.line(), offset + from, records.text(), from, to, ending));
      }
    }
    return CsvBlocks.of(csv);
  }

  /** Reads to the end, and returns where that is without a last record that may be unfinished. */
  long endOfWholeRecords(boolean takesDoubtful) throws IOException {
    RowBlock last = null;
    try {
      for (RowBlock block; (block = next(null, true)) != null; ) {
        last = block;
      }
    } catch (InputRecords.OpenQuote | SluiceException e) {
      // It is reported when its turn comes.
    }
    if (last == null) {
      return 0;
    }
    last.decode();
    return last.records.stream()
        .filter(
            record ->
                record.ending() == Ending.CUT_SHORT
                    || (record.ending() == Ending.DOUBTFUL && !takesDoubtful))
        .mapToLong(TextRecord::offset)
        .findFirst()
        .orElse(requireNonNull(splitter).nextOffset());
  }
}
