package dev.sluice.cli.internal.deliver;

import dev.sluice.cells.ValueText;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.DeliveryResult;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.iceberg.catalog.TableIdentifier;

/** What a round did, for people and for programs. */
public final class DeliveryReport {
  private DeliveryReport() {}

  public static Map<String, Object> json(String table, String target, DeliveryResult result) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("table", table);
    json.put("target", target);
    json.put("mode", result.to().mode().toString());
    json.put(
        "from_snapshot_id",
        Figures.snapshotJson(result.from().map(Cursor::snapshotId).orElse(OptionalLong.empty())));
    json.put("to_snapshot_id", Figures.snapshotJson(result.to().snapshotId()));
    json.put("full_reload", result.fullReload());
    json.put("windows", result.windows());
    json.put("snapshots", result.snapshots());
    json.put("added_files", result.addedFiles());
    json.put("rows", result.rows());
    json.put("bytes", result.bytes());
    json.put("chunks", result.chunks());
    json.put("labels", result.labels());
    return json;
  }

  public static void print(
      Console console, TableIdentifier table, String target, DeliveryResult result)
      throws IOException {
    String shown = ValueText.printable(target);
    if (result.from().equals(Optional.of(result.to()))) {
      console.print("%s is up to date with %s: nothing to send.", shown, table);
    } else if (result.fullReload()) {
      // An earlier run may have sent the rest.
      console.print(
          "Reloaded %s to %s, in %s mode. This run sent %s.",
          table, shown, result.to().mode(), Figures.count(result.rows(), "row"));
    } else {
      console.print(
          "Delivered %s of %s to %s, in %s mode.",
          Figures.count(result.rows(), result.from().isEmpty() ? "row" : "change"),
          table,
          shown,
          result.to().mode());
    }
  }
}
