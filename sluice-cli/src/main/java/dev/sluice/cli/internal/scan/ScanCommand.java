package dev.sluice.cli.internal.scan;

import dev.sluice.cli.internal.command.RowOutput;
import dev.sluice.cli.internal.command.Subcommand;
import dev.sluice.cli.internal.output.RowPrinter;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types.NestedField;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code sluice scan}. */
@Command(
    name = "scan",
    description = "Prints a table's rows.",
    footer = {
      "%nExamples:",
      "  sluice scan shop.orders --limit 10",
      "  sluice scan shop.orders --format csv > orders.csv"
    })
@SuppressWarnings("NullAway.Init")
public final class ScanCommand extends Subcommand {
  @Parameters(paramLabel = "DB.TABLE", description = "The table.")
  private TableIdentifier name;

  @Mixin private RowOutput output;

  @Override
  public Integer call() throws IOException {
    try (Lake lake = sluice.openLakeWith(name)) {
      Table table = lake.table(name);
      List<String> columns = table.schema().columns().stream().map(NestedField::name).toList();
      if (output.isAllAsLines(sluice) && !columns.isEmpty()) {
        // This prints the header, if the format has one.
        output.print(sluice, "rows", columns, List.of(), RowPrinter::values);
        new Export(table, !output.isCsv(sluice), sluice.resources())
            .writeTo(sluice.console().out());
        return 0;
      }
      try (CloseableIterable<Record> rows = lake.rows(table)) {
        output.print(sluice, "rows", columns, rows, RowPrinter::values);
      }
    }
    return 0;
  }
}
