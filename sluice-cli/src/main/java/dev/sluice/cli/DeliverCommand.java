package dev.sluice.cli;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TableSink;
import dev.sluice.lake.Lake;
import dev.sluice.sql.DuckDbSink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.apache.iceberg.catalog.TableIdentifier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "deliver",
    description = {
      "Sends the rows that a target does not have yet, exactly once.",
      "The first delivery sends the whole table, and later ones what was appended since."
    },
    abbreviateSynopsis = true,
    sortOptions = false,
    usageHelpWidth = 100,
    footer = {"%nExample:", "  sluice deliver shop.orders --to duckdb:shop.duckdb"})
@SuppressWarnings("NullAway.Init")
final class DeliverCommand implements Callable<Integer> {
  private static final String DUCKDB = "duckdb:";

  @ParentCommand private SluiceCommand sluice;

  @Parameters(paramLabel = "DB.TABLE", description = "The table.")
  private TableIdentifier table;

  @Option(
      names = "--to",
      paramLabel = "URI",
      required = true,
      description = "duckdb:FILE. The target is the table TABLE in the schema DB.")
  private String target;

  @Override
  public Integer call() throws IOException {
    // The URI is not repeated: a mistaken one could hold a password.
    if (!target.startsWith(DUCKDB) || target.length() == DUCKDB.length()) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT, "--to must be duckdb:FILE, such as duckdb:shop.duckdb.");
    }
    ByteSize memory = sluice.memory().duckDb();
    DeliveryResult result;
    try (Lake lake = sluice.openLakeWith(table)) {
      // Before the target's file is created.
      lake.table(table);
      try (TableSink sink =
              DuckDbSink.open(Path.of(target.substring(DUCKDB.length())), table, memory);
          ProgressDisplay progress = new ProgressDisplay(sluice.console(), System::nanoTime)) {
        result = new Deliverer(lake).deliver(table, sink, progress);
      }
    }
    if (sluice.json()) {
      sluice.console().printJson(json(table, result));
    } else {
      print(sluice.console(), table, target, result);
    }
    return 0;
  }

  static Map<String, Object> json(TableIdentifier table, DeliveryResult result) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("table", table.toString());
    json.put(
        "from_snapshot_id",
        LoadReport.snapshotId(result.from().map(Cursor::snapshotId).orElse(OptionalLong.empty())));
    json.put("to_snapshot_id", LoadReport.snapshotId(result.to().snapshotId()));
    json.put("rows", result.rows());
    json.put("chunks", result.chunks());
    return json;
  }

  static void print(Console console, TableIdentifier table, String target, DeliveryResult result)
      throws IOException {
    if (result.from().equals(Optional.of(result.to()))) {
      console.print("%s is up to date with %s: nothing to send.", target, table);
    } else {
      console.print(
          "Delivered %s of %s to %s, which now has %,d.",
          Console.count(result.rows(), "row"), table, target, result.to().rows());
    }
  }
}
