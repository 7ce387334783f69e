package dev.sluice.doris.internal.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** SQL over a frontend's HTTP port. */
record HttpRoute(Frontends frontends) {
  private static final int MOST_RESULT_ROWS = 100_000;

  /** A frontend runs this many statements at once, and turns the next away. */
  private static final int WORKERS = 2;

  private static final Map<URI, Semaphore> FREE_WORKERS = new ConcurrentHashMap<>();

  /** Runs the statements in turn, and returns the rows of the last. */
  List<Map<String, String>> run(URI frontend, List<String> statements)
      throws IOException, SqlRefused {
    Semaphore workers = FREE_WORKERS.computeIfAbsent(frontend, any -> new Semaphore(WORKERS, true));
    try {
      // Whoever has a worker has a deadline too.
      workers.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    try {
      List<Map<String, String>> rows = List.of();
      for (String statement : statements) {
        rows = rows(send(frontend, statement));
      }
      return rows;
    } finally {
      workers.release();
    }
  }

  private JsonNode send(URI frontend, String statement) throws IOException, SqlRefused {
    byte[] json = Json.write(Map.of("stmt", statement, "limit", MOST_RESULT_ROWS));
    Buffer body = new Buffer(json.length);
    body.add(json, 0, json.length);
    // This database always exists, and every name in a statement is qualified.
    Http.Request request =
        new Http.Request(
            "POST",
            "/api/query/default_cluster/information_schema",
            Map.of("Content-Type", "application/json", "X-Doris-Stream", "false"),
            body);
    Http.Reply reply =
        frontends.ask(
            frontend,
            request,
            answer ->
                answer.isCut() || answer.json().path("code").isInt() || answer.status() / 100 == 4);
    if (reply.isCut()) {
      throw SqlClient.tooLong(frontends.address());
    }
    JsonNode envelope = reply.json();
    int code = envelope.path("code").asInt(-1);
    if (code == 0 && envelope.at("/data/type").isTextual()) {
      return envelope.path("data");
    }
    String reason = frontends.reason(reply);
    if (code == 500) {
      throw new Frontends.Unanswered(
          new SluiceException(
              ErrorCode.TARGET_FAILED,
              "The frontend %s did not run a statement: %s. It runs few at once over HTTP, and --query-port sends them over its MySQL port instead. Running again is safe."
                  .formatted(frontend, reason)),
          !reason.contains("rejected from"));
    }
    boolean denied = reply.status() / 100 == 4 || code / 100 == 4;
    throw new SqlRefused(
        denied ? reason + "; that was over HTTP, and --query-port names the MySQL port" : reason,
        denied);
  }

  private static List<Map<String, String>> rows(JsonNode data) {
    List<Map<String, String>> rows = new ArrayList<>();
    for (JsonNode values : data.path("data")) {
      Map<String, String> row = new LinkedHashMap<>();
      for (int i = 0; i < values.size(); i++) {
        if (!values.get(i).isNull()) {
          row.put(
              data.path("meta").path(i).path("name").asText().toLowerCase(Locale.ROOT),
              values.get(i).asText());
        }
      }
      rows.add(row);
    }
    return rows;
  }
}
