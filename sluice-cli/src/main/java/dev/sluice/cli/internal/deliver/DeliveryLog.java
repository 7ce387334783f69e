package dev.sluice.cli.internal.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.cli.internal.command.Invocation;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.cli.internal.output.ProgressDisplay;
import dev.sluice.connector.Json;
import dev.sluice.deliver.DeliveryResult;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** Shows each round of {@code deliver}: its progress, and then a line of JSON. One at a time. */
final class DeliveryLog {
  /** A hundred would fill the screen. */
  private static final int LABELS_ON_A_TERMINAL = 3;

  private final Console console;
  private final ProgressDisplay progress;
  private long started = System.nanoTime();

  DeliveryLog(Invocation sluice) {
    this.console = sluice.console();
    this.progress = sluice.progress();
  }

  Progress start() {
    started = System.nanoTime();
    return progress;
  }

  void note(String message) {
    progress.note(message);
  }

  void delivered(String table, String target, DeliveryResult result) {
    progress.close();
    Map<String, Object> fields = DeliveryReport.json(table, target, result);
    if (console.terminal()) {
      fields.put("labels", result.labels().stream().limit(LABELS_ON_A_TERMINAL).toList());
    }
    write(fields);
  }

  void failed(String table, String target, SluiceException error) {
    progress.close();
    // A person at a terminal is about to read the same in words.
    if (!console.terminal()) {
      boolean reload = error.code() == ErrorCode.FULL_RELOAD_NEEDED;
      write(
          new TreeMap<>(
              Map.of(
                  "table", table, "target", target, "full_reload", reload, "error", error.code())));
    }
  }

  private void write(Map<String, Object> fields) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    line.putAll(fields);
    line.put("seconds", Figures.secondsSince(started));
    console.err().println(Json.text(line));
  }
}
