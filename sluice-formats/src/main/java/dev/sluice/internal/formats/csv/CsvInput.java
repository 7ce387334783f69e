package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Decoder;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.formats.TableColumns;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;

/**
 * A file whose header has been read. What is known of its notation grows as it is studied, before
 * any thread parses it.
 */
final class CsvInput implements OpenInput {
  private final int number;
  private final Input input;
  private final CsvLayout layout;
  private final ReadContext context;
  private final AtomicBoolean notedEmptyRow = new AtomicBoolean();
  private final boolean doubledEnds;
  private final Charset encoding;
  private Notation notation;
  private Map<String, String> notationFlags = Map.of();

  CsvInput(int number, Input input, CsvLayout layout, LayoutFinder start, ReadContext context) {
    this.number = number;
    this.input = input;
    this.layout = layout;
    this.context = context;
    this.doubledEnds = start.hasDoubledEnds();
    this.encoding = start.encoding();
    this.notation = Notation.plain(layout.names().size());
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public Input input() {
    return input;
  }

  CsvLayout layout() {
    return layout;
  }

  ReadContext context() {
    return context;
  }

  CsvChoices choices() {
    return context.settings().formats().csv();
  }

  Notation notation() {
    return notation;
  }

  void settle(Notation found, Map<String, String> flags) {
    notation = found;
    notationFlags = flags;
  }

  @Override
  public boolean hasRowsOnLines() {
    return true;
  }

  @Override
  public Map<String, String> detected() {
    CsvSyntax syntax = layout.syntax();
    Map<String, String> flags = new LinkedHashMap<>();
    flags.put("--format", "csv");
    flags.put("--delimiter", syntax.delimiterName());
    if (!encoding.equals(UTF_8)) {
      flags.put("--encoding", encoding.name());
    }
    if (syntax.backslashes()) {
      flags.put("--dialect", syntax.dialect().name().toLowerCase(Locale.ROOT));
    }
    if (syntax.quote() != '"') {
      flags.put(
          "--quote",
          syntax.quote() == CsvSyntax.NO_QUOTE ? "none" : Character.toString(syntax.quote()));
    }
    if (layout.skippedLines() > 0) {
      flags.put("--skip-lines", Integer.toString(layout.skippedLines()));
    }
    if (layout.headerLine() == 0) {
      flags.put("--header", "off");
    }
    if (syntax.padded()) {
      flags.put("--trim", "on");
    }
    flags.putAll(notationFlags);
    return flags;
  }

  @Override
  public Splits splits(LongConsumer bytesRead) throws IOException {
    return new CsvBlocks(
        input.text(bytesRead, encoding),
        name(),
        layout.syntax(),
        layout.skippedLines(),
        context.memory().rowLimit());
  }

  @Override
  public Decoder newDecoder(TableColumns columns) {
    return new CsvRowReader(this, columns);
  }

  /**
   * The names of the fields in a table with these columns. Without a header they are its first
   * ones.
   */
  List<String> namesIn(List<String> table) {
    int count = layout.names().size();
    boolean named =
        layout.headerLine() != 0 || context.settings().shape().columns().size() == count;
    if (!named && count > table.size()) {
      throw new SluiceException(
          ErrorCode.TABLE_MISMATCH,
          "%s has %d fields in its first row, but the table has %d columns. Check --delimiter."
              .formatted(name(), count, table.size()));
    }
    return named ? layout.names() : table.subList(0, count);
  }

  CsvRecords newRecords() {
    return new CsvRecords(layout.syntax(), layout.names().size());
  }

  /** Moves past the header and blank lines. With one column, a blank line is a row that is NULL. */
  boolean nextRow(CsvRecords records) {
    int width = layout.names().size();
    while (records.next()) {
      if (records.line() <= layout.headerLine()
          || (records.isBlank() && (width > 1 || (doubledEnds && records.line() % 2 == 0)))) {
        continue;
      }
      if (records.hasOnlyDelimiters()
          && !choices().keepEmptyRows()
          && !choices().hasBackslashes()) {
        if (!notedEmptyRow.getAndSet(true)) {
          context
              .progress()
              .note(
                  name()
                      + " has lines of delimiters alone, which are passed over. --keep-empty-rows"
                      + " would make them rows.");
        }
        continue;
      }
      if (layout.spareDelimiters() > 0) {
        records.dropTrailingDelimiters(width, layout.spareDelimiters());
      }
      return true;
    }
    return false;
  }

  /** Whether the record's fields are those of the columns. */
  boolean isWellFormed(CsvRecords records) {
    return records.fieldCount() == layout.names().size() && records.malformedField() < 0;
  }
}
