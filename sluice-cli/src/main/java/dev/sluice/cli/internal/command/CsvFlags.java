package dev.sluice.cli.internal.command;

import dev.sluice.internal.text.OptionText;
import dev.sluice.load.CsvOptions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How {@code load} and {@code ingest} read CSV. */
public final class CsvFlags {
  @Option(
      names = "--dialect",
      paramLabel = "NAME",
      description =
          "rfc4180 (default); or mysql or postgres, for their backslash escapes and \\N as NULL."
              + " Also whose SQL a script is.")
  private CsvOptions.@Nullable Dialect dialect;

  @Option(
      names = "--quote",
      paramLabel = "CHAR",
      description = "One character, or none. Default: a double quote.")
  private @Nullable String quote;

  @Option(
      names = "--header",
      paramLabel = "on|off",
      description = "Whether the first row names the columns. Default: on.")
  private @Nullable Switch header;

  @Option(
      names = "--skip-lines",
      paramLabel = "N",
      description = "Lines above the header. Default: a title, if there plainly is one.")
  private @Nullable Integer skipLines;

  @Option(
      names = "--skip-footer",
      paramLabel = "N",
      description = "Lines to pass over at the end, such as a total.")
  private @Nullable Integer skipFooter;

  @Option(
      names = "--trim",
      paramLabel = "on|off",
      description = "Drop spaces around text. Default: on if the header or most fields have them.")
  private @Nullable Switch trim;

  @Option(
      names = "--keep-empty-rows",
      description = "Take a line of delimiters alone as a row of NULLs, not as a blank line.")
  private boolean keepEmptyRows;

  @Option(
      names = "--null",
      paramLabel = "WORDS",
      description =
          "What means NULL, such as NULL,N/A, or '' for nothing but an empty field. Default: the"
              + " usual words, where they stand among numbers or dates.")
  private @Nullable List<String> nulls;

  @Option(
      names = "--decimal-mark",
      paramLabel = "MARK",
      description = "point or comma. Default: told from each file's numbers.")
  private @Nullable String decimalMark;

  @Option(
      names = "--date-order",
      paramLabel = "ORDER",
      description = "dmy, mdy or ymd. Default: told from each file's dates.")
  private CsvOptions.@Nullable DateOrder dateOrder;

  public CsvOptions options() {
    CsvOptions.Builder options = CsvOptions.builder().keepEmptyRows(keepEmptyRows);
    Optional.ofNullable(dialect).ifPresent(options::dialect);
    Optional.ofNullable(header).ifPresent(value -> options.header(value == Switch.ON));
    Optional.ofNullable(skipLines).ifPresent(options::skipLines);
    Optional.ofNullable(skipFooter).ifPresent(options::skipFooter);
    Optional.ofNullable(trim).ifPresent(value -> options.trim(value == Switch.ON));
    Optional.ofNullable(nulls)
        .ifPresent(lists -> options.nulls(OptionText.names(String.join(",", lists))));
    Optional.ofNullable(decimalMark)
        .map(
            mark ->
                Map.of("point", ".", "comma", ",")
                    .getOrDefault(mark.toLowerCase(Locale.ROOT), mark))
        .ifPresent(mark -> options.decimalMark(only(mark)));
    Optional.ofNullable(dateOrder).ifPresent(options::dateOrder);
    if (quote != null && (quote.isEmpty() || quote.equalsIgnoreCase("none"))) {
      options.noQuote();
    } else if (quote != null) {
      options.quote(only(quote));
    }
    return options.build();
  }

  /** Text of another length becomes a character that the option refuses. */
  private static char only(String text) {
    return text.length() == 1 ? text.charAt(0) : 0;
  }
}
