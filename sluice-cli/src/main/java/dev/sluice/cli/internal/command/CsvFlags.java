package dev.sluice.cli.internal.command;

import dev.sluice.internal.text.OptionText;
import dev.sluice.load.CsvOptions;
import java.util.Locale;
import java.util.Map;

/** How {@code load} and {@code ingest} read CSV. */
public final class CsvFlags extends Flags<CsvOptions.Builder> {
  public CsvFlags() {
    flag(
            "--dialect NAME",
            "rfc4180 (default); or mysql or postgres, for their backslash escapes and \\N as NULL."
                + " Also whose SQL a script is.")
        .as(CsvOptions.Dialect.class, CsvOptions.Builder::dialect);
    flag("--quote CHAR", "One character, or none. Default: a double quote.").text(CsvFlags::quote);
    flag("--header on|off", "Whether the first row names the columns. Default: on.")
        .onOff(CsvOptions.Builder::header);
    flag("--skip-lines N", "Lines above the header. Default: a title, if there plainly is one.")
        .as(Integer.class, CsvOptions.Builder::skipLines);
    flag("--skip-footer N", "Lines to pass over at the end, such as a total.")
        .as(Integer.class, CsvOptions.Builder::skipFooter);
    flag(
            "--trim on|off",
            "Drop spaces around text. Default: on if the header or most fields have them.")
        .onOff(CsvOptions.Builder::trim);
    flag(
            "--keep-empty-rows",
            "Take a line of delimiters alone as a row of NULLs, not as a blank line.")
        .alone(CsvOptions.Builder::keepEmptyRows);
    flag(
            "--null WORDS",
            "What means NULL, such as NULL,N/A, or '' for nothing but an empty field. Default: the"
                + " usual words, where they stand among numbers or dates.")
        .all(String.class, (csv, lists) -> csv.nulls(OptionText.names(String.join(",", lists))));
    flag("--decimal-mark MARK", "point or comma. Default: told from each file's numbers.")
        .text(CsvFlags::decimalMark);
    flag("--date-order ORDER", "dmy, mdy or ymd. Default: told from each file's dates.")
        .as(CsvOptions.DateOrder.class, CsvOptions.Builder::dateOrder);
  }

  public CsvOptions options() {
    return addTo(CsvOptions.builder()).build();
  }

  private static void quote(CsvOptions.Builder csv, String text) {
    if (text.isEmpty() || text.equalsIgnoreCase("none")) {
      csv.noQuote();
    } else {
      csv.quote(only(text));
    }
  }

  private static void decimalMark(CsvOptions.Builder csv, String text) {
    csv.decimalMark(
        only(Map.of("point", ".", "comma", ",").getOrDefault(text.toLowerCase(Locale.ROOT), text)));
  }

  /** Text of another length becomes a character that the option refuses. */
  private static char only(String text) {
    return text.length() == 1 ? text.charAt(0) : 0;
  }
}
