package dev.sluice.cli.internal.ingest;

import dev.sluice.cells.ValueText;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.connector.Json;
import dev.sluice.ingest.IngestResult;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** The log and the closing summary of an ingestion, for people and for programs. */
public final class IngestReport {
  private final String source;
  private final long started = System.nanoTime();
  private final Map<String, Long> totals = new LinkedHashMap<>();
  private Map<String, Long> logged = Map.of();
  private long lastLogged = started;
  private Duration commitTime = Duration.ZERO;

  public IngestReport(String source) {
    this.source = source;
  }

  /** The log line for the batch that has brought the totals to these. */
  String batch(IngestResult total) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    line.putAll(batchFields(total));
    return Json.text(line);
  }

  /** The same line's fields, but for its time. */
  public Map<String, Object> batchFields(IngestResult total) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("source", source);
    line.put("batch", total("batches") + total.batches());
    Map<String, Long> counts = counts(total);
    counts.forEach((name, count) -> line.put(name, count - logged.getOrDefault(name, 0L)));
    line.put("seconds", Figures.secondsSince(lastLogged));
    line.put("commit_seconds", total.commitTime().minus(commitTime).toMillis() / 1000.0);
    commitTime = total.commitTime();
    logged = counts;
    lastLogged = System.nanoTime();
    return line;
  }

  /** An attempt has ended with these totals. The next counts from zero. */
  public void add(IngestResult result) {
    totals.merge("tables", result.tables(), Math::max);
    totals.merge("batches", result.batches(), Long::sum);
    counts(result).forEach((name, count) -> totals.merge(name, count, Long::sum));
    logged = Map.of();
    commitTime = Duration.ZERO;
  }

  private long total(String name) {
    return totals.getOrDefault(name, 0L);
  }

  boolean hasEvents() {
    return total("events") > 0;
  }

  public Map<String, Object> json(boolean stopped) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("source", source);
    json.putAll(totals);
    json.put("stopped", stopped);
    json.put("seconds", Figures.secondsSince(started));
    return json;
  }

  private static Map<String, Long> counts(IngestResult result) {
    Map<String, Long> counts = new LinkedHashMap<>();
    counts.put("events", result.events());
    counts.put("events_skipped", result.skipped());
    counts.put("events_rejected", result.rejected());
    counts.put("snapshots", result.snapshots());
    counts.put("rows_written", result.rowsWritten());
    counts.put("rows_deleted", result.rowsDeleted());
    counts.put("data_files", result.dataFiles());
    counts.put("delete_files", result.deleteFiles());
    return counts;
  }

  public void print(Console console) throws IOException {
    if (total("events") + total("events_rejected") == 0) {
      console.print("Nothing new to ingest from %s.", ValueText.printable(source));
      return;
    }
    console.print(
        "Ingested %s into %s in %s, with %s.",
        Figures.count(total("events"), "event"),
        Figures.count(total("tables"), "table"),
        Figures.time(Figures.secondsSince(started)),
        Figures.count(total("batches"), "commit"));
    console.print(
        "  written   %s, in %s",
        Figures.count(total("rows_written"), "row"),
        Figures.count(total("data_files"), "data file"));
    console.print(
        "  deleted   %s of earlier commits, replaced ones included",
        Figures.count(total("rows_deleted"), "row"));
    if (total("events_skipped") > 0) {
      console.print(
          "  skipped   %s that the lake already had",
          Figures.count(total("events_skipped"), "event"));
    }
    if (total("events_rejected") > 0) {
      console.print(
          "  rejected  %s, now in the dead-letter table",
          Figures.count(total("events_rejected"), "bad event"));
    }
  }
}
