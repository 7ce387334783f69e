package dev.sluice.testkit.doris;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** SQL over HTTP, for a caller whose password has been checked. */
record SqlEndpoint(Cluster cluster, Script script, RequestLog log) implements Handler {
  private static final long DEFAULT_LIMIT = 1000;

  static boolean accepts(Exchange exchange) {
    return exchange.is("POST", "/api/query/default_cluster/*")
        || exchange.is("POST", "/api/query/internal/*");
  }

  static String statement(Exchange exchange) throws IOException {
    return request(exchange).path("stmt").asText("");
  }

  private static JsonNode request(Exchange exchange) throws IOException {
    try {
      return Json.MAPPER.readTree(exchange.body());
    } catch (JsonProcessingException e) {
      return Json.MAPPER.missingNode();
    }
  }

  @Override
  public Reply handle(Exchange exchange) throws IOException {
    String statement = statement(exchange);
    SqlAccess access = cluster.settings.sqlAccess;
    if (access == SqlAccess.DENIED
        || (cluster.settings.httpSqlNeedsAdministrator && !cluster.settings.administrator)) {
      return Reply.envelope(401, Statements.denied("ADMIN"));
    } else if (statement.isEmpty()) {
      return Reply.envelope(403, "Missing statement request body");
    } else if (script.rejects(statement)) {
      return Reply.envelope(
          500, "Task java.util.concurrent.FutureTask@1 rejected from SQL submitter [Running]");
    }
    Reply reply;
    try {
      if (!exchange.header("x-doris-stream").equalsIgnoreCase("false")) {
        throw DorisException.notModelled("a streamed SQL reply; send X-Doris-Stream: false");
      }
      Result result =
          Statements.run(
              cluster,
              statement,
              exchange.segment(2),
              access,
              exchange.entry.snapshot().listener());
      reply =
          Reply.envelope(0, data(result, request(exchange).path("limit").asLong(DEFAULT_LIMIT)));
    } catch (DorisException e) {
      log.refused(e);
      reply = Reply.envelope(1, "Failed to execute sql: java.sql.SQLException: " + e.detail());
    }
    return script.dropsReplyTo(statement) ? Reply.none(Reply.Action.DROP) : reply;
  }

  private static Map<String, Object> data(Result result, long limit) {
    if (result.names().isEmpty()) {
      return Json.object("type", "exec_status", "status", Map.of(), "time", 1);
    }
    List<Map<String, Object>> meta = new ArrayList<>();
    for (int i = 0; i < result.names().size(); i++) {
      meta.add(Json.object("name", result.names().get(i), "type", result.types().get(i)));
    }
    List<List<Object>> rows = result.rows().stream().limit(Math.max(0, limit)).toList();
    return Json.object("type", "result_set", "meta", meta, "data", rows, "time", 1);
  }
}
