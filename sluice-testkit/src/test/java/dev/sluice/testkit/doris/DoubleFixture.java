package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A fresh double with the duplicate-key table db.t, and the requests that tests make of it. */
abstract class DoubleFixture {
  static final String LOAD = "PUT /api/db/t/_stream_load";
  static final String ROW = "{\"id\":1,\"v\":\"a\"}\n";

  final DorisDouble doris = DorisDouble.start("ann", "p@ss");

  @BeforeEach
  void createTable() {
    doris.sql("CREATE DATABASE IF NOT EXISTS `db`");
    table("id INT NOT NULL, v STRING", "DUPLICATE", "");
  }

  @AfterEach
  void stop() {
    doris.close();
  }

  void table(String columns, String model, String properties) {
    doris.sql("DROP TABLE IF EXISTS db.t FORCE");
    doris.sql(
        "CREATE TABLE db.t (%s) %s KEY(id) DISTRIBUTED BY HASH(id) BUCKETS AUTO %s"
            .formatted(
                columns, model, properties.isEmpty() ? "" : "PROPERTIES (" + properties + ")"));
  }

  static List<String> headers(int length, String... extra) {
    List<String> headers =
        new ArrayList<>(
            List.of(
                "Expect: 100-continue",
                "Content-Length: " + length,
                "group_commit: off_mode",
                "format: json",
                "read_json_by_line: true",
                "strict_mode: true"));
    headers.addAll(List.of(extra));
    return headers;
  }

  Wire.Response load(String body, String... extra) throws IOException {
    return put(LOAD, body.getBytes(UTF_8), extra);
  }

  Wire.Response put(String request, byte[] body, String... extra) throws IOException {
    try (Wire wire = new Wire(doris.backend())) {
      Wire.Response first = wire.head(request, headers(body.length, extra)).read();
      return first.status() == 100 ? wire.send(body).read() : first;
    }
  }

  String status(String body, String... extra) throws IOException {
    return load(body, extra).text("Status");
  }

  static Wire.Response call(URI server, String request, List<String> headers) throws IOException {
    try (Wire wire = new Wire(server)) {
      return wire.head(request, headers).read();
    }
  }

  Wire.Response get(String path) throws IOException {
    return call(doris.frontend(), "GET " + path, List.of());
  }

  String state(String label) throws IOException {
    return get("/api/db/get_load_state?label=" + label).text("data");
  }

  JsonNode query(String statement, Object... more) throws IOException {
    Map<String, Object> request = Json.object(more);
    request.put("stmt", statement);
    byte[] body = Json.compact(request).getBytes(UTF_8);
    try (Wire wire = new Wire(doris.frontend())) {
      List<String> headers = List.of("X-Doris-Stream: false", "Content-Length: " + body.length);
      return wire.head("POST /api/query/default_cluster/information_schema", headers)
          .send(body)
          .read()
          .json();
    }
  }

  List<Object> column(String name) {
    return doris.rows("db", "t").stream().map(row -> row.get(name)).toList();
  }
}
