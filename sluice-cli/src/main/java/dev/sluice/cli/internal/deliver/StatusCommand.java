package dev.sluice.cli.internal.deliver;

import dev.sluice.cells.ValueText;
import dev.sluice.cli.internal.command.Subcommand;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.ErrorReport;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.DeliveryStatus;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/** {@code sluice status}. */
@Command(
    name = "status",
    description = {
      "Shows each delivery's cursor, its lag and its last refusal.",
      "Exits with 3 while a refusal stands."
    },
    footer = {"%nExamples:", "  sluice status", "  sluice status --json"})
public final class StatusCommand extends Subcommand {
  @Override
  public Integer call() throws IOException {
    List<DeliveryStatus> all;
    try (Lake lake = sluice.openLake()) {
      all = sluice.deliverer(lake).status();
    }
    Console console = sluice.console();
    if (sluice.json()) {
      console.printJson(Map.of("deliveries", all.stream().map(StatusCommand::json).toList()));
    } else if (all.isEmpty()) {
      console.print("No deliveries in %s.", sluice.stateDirectory());
    } else {
      for (DeliveryStatus delivery : all) {
        print(console, delivery);
      }
    }
    return ErrorReport.worstStatus(all.stream().flatMap(delivery -> delivery.refusal().stream()));
  }

  private static Optional<Long> lagSeconds(DeliveryStatus delivery) {
    if (delivery.snapshotsBehind().equals(OptionalLong.of(0))) {
      return Optional.of(0L);
    }
    return delivery
        .behindSince()
        .map(since -> Math.max(0, Duration.between(since, Instant.now()).toSeconds()));
  }

  private static Map<String, @Nullable Object> json(DeliveryStatus delivery) {
    Map<String, @Nullable Object> json = new LinkedHashMap<>();
    json.put("table", delivery.source());
    json.put("target", delivery.target());
    json.put("mode", delivery.cursor().map(cursor -> cursor.mode().toString()).orElse(null));
    json.put(
        "snapshot_id",
        Figures.snapshotJson(
            delivery.cursor().map(Cursor::snapshotId).orElse(OptionalLong.empty())));
    json.put("position", delivery.cursor().flatMap(Cursor::position).orElse(null));
    json.put("delivered_at", delivery.deliveredAt().map(Instant::toString).orElse(null));
    json.put("unfinished", delivery.hasUnfinishedWindow());
    json.put(
        "lag_snapshots",
        delivery.snapshotsBehind().isPresent() ? delivery.snapshotsBehind().getAsLong() : null);
    json.put("lag_seconds", lagSeconds(delivery).orElse(null));
    json.put("refusal", delivery.refusal().map(ErrorReport::json).orElse(null));
    json.put("state", delivery.stateDirectory().toString());
    return json;
  }

  private static void print(Console console, DeliveryStatus delivery) throws IOException {
    console.print("%s", ValueText.printable(delivery.source() + " -> " + delivery.target()));
    String cursor =
        delivery
            .cursor()
            .map(
                at ->
                    at.position()
                            .map(position -> "position " + ValueText.quote(position))
                            .orElse("snapshot " + Figures.snapshotText(at.snapshotId()))
                        + ", "
                        + at.mode()
                        + " mode")
            .orElse("none yet");
    console.print(
        "  cursor   %s%s%s",
        cursor,
        delivery.deliveredAt().map(time -> ", since " + time).orElse(""),
        delivery.hasUnfinishedWindow() ? "; a window is unfinished" : "");
    if (delivery.snapshotsBehind().isPresent()) {
      long behind = delivery.snapshotsBehind().getAsLong();
      console.print(
          "  lag      %s",
          behind == 0
              ? "none"
              : Figures.count(behind, "snapshot")
                  + lagSeconds(delivery).map(seconds -> ", " + Figures.time(seconds)).orElse(""));
    }
    if (delivery.refusal().isPresent()) {
      console.print("  %s", console.inRed(ErrorReport.text("refused  ", delivery.refusal().get())));
      console.print("  state    %s", ValueText.printable(delivery.stateDirectory().toString()));
    }
  }
}
