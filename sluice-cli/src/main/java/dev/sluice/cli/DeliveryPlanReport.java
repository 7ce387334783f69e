package dev.sluice.cli;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.sluice.SluiceException;
import dev.sluice.deliver.DeliveryPlan;
import dev.sluice.deliver.Window;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;

/** What {@code deliver --dry-run} prints. */
final class DeliveryPlanReport {
  private DeliveryPlanReport() {}

  /** Returns the exit status, which is that of a refusal if the plan has one. */
  static int print(
      SluiceCommand sluice,
      List<TableIdentifier> tables,
      Function<TableIdentifier, DeliveryPlan> planner,
      boolean many)
      throws IOException {
    List<Map<String, Object>> plans = new ArrayList<>();
    int status = 0;
    for (TableIdentifier table : tables) {
      try {
        DeliveryPlan plan = planner.apply(table);
        status = Math.max(status, plan.refusal().map(ErrorReport::status).orElse(0));
        plans.add(json(table, plan));
        if (!sluice.json()) {
          print(sluice.console(), table, plan);
        }
      } catch (SluiceException e) {
        if (!many) {
          throw e;
        }
        ErrorReport.print(sluice.console(), table + ": ", e, sluice.verbose());
        plans.add(new TreeMap<>(Map.of("table", table.toString(), "error", ErrorReport.json(e))));
        status = Math.max(status, ErrorReport.status(e));
      }
    }
    if (sluice.json()) {
      sluice.console().printJson(many ? Map.of("plans", plans) : plans.get(0));
    }
    return status;
  }

  private static List<String> key(Window window) {
    return window.key().stream().map(window.schema()::findColumnName).toList();
  }

  private static Map<String, Object> json(TableIdentifier table, DeliveryPlan plan) {
    Window window = plan.window();
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("table", table.toString());
    json.put("mode", window.mode().toString());
    json.put("key", key(window));
    json.put("up_to_date", plan.isUpToDate());
    json.put("unfinished", plan.isUnfinished());
    json.put(
        "full_reload", window.kind() == Window.Kind.RELOAD || window.needsFullReload().isPresent());
    json.put("from_snapshot_id", LoadReport.snapshotId(plan.fromSnapshotId()));
    json.put("to_snapshot_id", LoadReport.snapshotId(plan.toSnapshotId()));
    json.put("snapshots", plan.snapshots());
    json.put("added_files", plan.addedFiles());
    json.put("removed_files", plan.removedFiles());
    json.put("touched_files", plan.touchedFiles());
    json.put("added_rows", plan.addedRows());
    json.put("reread_rows", plan.rereadRows());
    json.put("statements", plan.statements());
    json.put(
        "refusal", plan.refusal().<Object>map(ErrorReport::json).orElse(NullNode.getInstance()));
    return json;
  }

  private static void print(Console console, TableIdentifier table, DeliveryPlan plan)
      throws IOException {
    Window window = plan.window();
    if (plan.isUpToDate()) {
      console.print("%s: up to date.", table);
    } else {
      String kind =
          switch (window.kind()) {
            case FIRST, ADOPT -> "a first delivery";
            case NEXT -> "window " + window.number();
            case RELOAD -> "a full reload";
          };
      console.print(
          "%s: %s%s, in %s mode%s.",
          table,
          kind,
          plan.isUnfinished() ? " (unfinished)" : "",
          window.mode(),
          window.key().isEmpty()
              ? ""
              : " by " + ValueText.printable(String.join(", ", key(window))));
      console.print(
          "  snapshots  %s to %s (%s)",
          id(plan.fromSnapshotId()),
          id(plan.toSnapshotId()),
          Console.count(plan.snapshots(), "commit"));
      console.print(
          "  files      %,d added, %,d removed, %,d with changed deletes",
          plan.addedFiles(), plan.removedFiles(), plan.touchedFiles());
      console.print(
          "  rows       %,d in added files, %,d to read again",
          plan.addedRows(), plan.rereadRows());
    }
    for (String statement : plan.statements()) {
      console.print("  %s;", ValueText.printable(statement));
    }
    if (plan.refusal().isPresent()) {
      console.print("  %s", console.inRed(ErrorReport.text("Refused: ", plan.refusal().get())));
    }
  }

  static String id(OptionalLong snapshot) {
    return snapshot.isPresent() ? Long.toString(snapshot.getAsLong()) : "none";
  }
}
