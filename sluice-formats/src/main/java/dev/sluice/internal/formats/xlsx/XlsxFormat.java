package dev.sluice.internal.formats.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Format;
import dev.sluice.internal.formats.Guesses;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.TablePlan;
import dev.sluice.internal.formats.csv.CsvFormat;
import dev.sluice.load.CsvOptions;
import dev.sluice.load.InputFormat;
import java.io.IOException;

/**
 * The text that {@link Sheets} has made of workbooks. Its syntax is Sluice's own, so the user's
 * options on that do not apply, and a table does not remember it.
 */
public final class XlsxFormat implements Format {
  private final Format csv;

  public XlsxFormat(ReadContext context) {
    ReadSettings.Reading reading = context.settings().reading();
    ReadSettings.Formats formats = context.settings().formats();
    CsvChoices named = formats.csv();
    CsvChoices choices =
        new CsvChoices(
            CsvOptions.Dialect.RFC4180,
            (int) '"',
            named.header(),
            named.skipLines(),
            false,
            named.keepEmptyRows(),
            named.nulls(),
            '.',
            named.dateOrder(),
            named.skipFooter());
    ReadSettings settings =
        new ReadSettings(
            context.settings().shape(),
            new ReadSettings.Reading(
                ',',
                reading.timeZone(),
                reading.maxRowSize(),
                reading.maxColumns(),
                reading.maxErrors()),
            new ReadSettings.Formats(
                InputFormat.XLSX,
                UTF_8,
                choices,
                formats.parquet(),
                formats.dumps(),
                formats.maxDepth()));
    this.csv = CsvFormat.withTextInQuotes(context.with(settings, context.progress()));
  }

  @Override
  public OpenInput open(int number, Input input) throws IOException {
    return csv.open(number, input);
  }

  @Override
  public Guesses guess(Effort effort) throws IOException {
    return csv.guess(effort);
  }

  @Override
  public boolean study(TablePlan table, Effort effort) throws IOException {
    return csv.study(table, effort);
  }
}
