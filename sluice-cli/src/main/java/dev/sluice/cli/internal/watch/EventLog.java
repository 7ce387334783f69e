package dev.sluice.cli.internal.watch;

import dev.sluice.OptionNames;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** Writes one JSON object a line, each with a time, a level and an event. Thread-safe. */
public record EventLog(PrintStream out, boolean verbose) {
  public void info(String event, Map<String, ?> fields) {
    write("info", event, fields);
  }

  public void warn(String event, Map<String, ?> fields) {
    write("warn", event, fields);
  }

  public void error(String event, Map<String, ?> subject, String message, SluiceException error) {
    Map<String, Object> fields = new LinkedHashMap<>(subject);
    fields.put("code", error.code());
    fields.put("message", message);
    if (verbose) {
      StringWriter trace = new StringWriter();
      error.withNames(OptionNames.FLAGS).printStackTrace(new PrintWriter(trace));
      fields.put("trace", trace.toString());
    }
    write("error", event, fields);
  }

  private void write(String level, String event, Map<String, ?> fields) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("time", Instant.now().truncatedTo(ChronoUnit.MILLIS).toString());
    line.put("level", level);
    line.put("event", event);
    line.putAll(fields);
    out.println(Json.text(line));
  }
}
