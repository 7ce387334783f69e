package dev.sluice.cli.internal.command;

import static dev.sluice.cli.internal.command.Parsing.usage;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cli.internal.output.CsvPrinter;
import dev.sluice.cli.internal.output.JsonPrinter;
import dev.sluice.cli.internal.output.RowPrinter;
import dev.sluice.cli.internal.output.TablePrinter;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of commands that print rows, and the printing. Rows are streamed, never gathered. */
public final class RowOutput {
  enum Format {
    TABLE,
    CSV,
    JSONL
  }

  @Option(names = "--format", paramLabel = "table|csv|jsonl", description = "Default: table.")
  private Format format = Format.TABLE;

  @Option(names = "--limit", paramLabel = "N", description = "Stop after N rows.")
  private long limit = Long.MAX_VALUE;

  public boolean isForPeople(Invocation sluice) {
    return format == Format.TABLE && !sluice.json();
  }

  public boolean isCsv(Invocation sluice) {
    return format == Format.CSV && !sluice.json();
  }

  /** Whether every row is wanted, as CSV or JSON Lines. */
  public boolean isAllAsLines(Invocation sluice) {
    return format != Format.TABLE && !sluice.json() && limit == Long.MAX_VALUE;
  }

  /** With {@code --json}, the rows are an array under the given key. */
  public <T> void print(
      Invocation sluice,
      String jsonKey,
      List<String> columns,
      Iterable<T> items,
      Function<T, List<@Nullable Object>> values)
      throws IOException {
    if (limit < 0) {
      throw usage("--limit cannot be negative.");
    }
    Writer out = new BufferedWriter(new OutputStreamWriter(sluice.console().out(), UTF_8), 1 << 16);
    RowPrinter printer =
        sluice.json()
            ? JsonPrinter.array(out, columns, jsonKey)
            : switch (format) {
              case TABLE -> new TablePrinter(out, columns);
              case CSV -> new CsvPrinter(out, columns);
              case JSONL -> JsonPrinter.lines(out, columns);
            };
    printer.printAll(items, values, limit);
  }
}
