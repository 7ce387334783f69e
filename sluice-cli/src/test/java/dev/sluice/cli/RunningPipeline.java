package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import dev.sluice.testkit.process.Child;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code run} in a process of its own, whose working folder has the pipeline file. */
final class RunningPipeline implements AutoCloseable {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  final Child process;

  RunningPipeline(Path folder, Map<String, String> environment, String yaml, String... more)
      throws IOException {
    Files.writeString(folder.resolve("pipeline.yaml"), "listen: 0\n" + yaml);
    process =
        Child.java(
            folder,
            environment,
            Main.class,
            Stream.concat(Stream.of("run", "pipeline.yaml"), Stream.of(more)).toList());
  }

  /** The log's whole lines of this event. Every line must be JSON. */
  List<JsonNode> events(String event) throws IOException {
    String output = process.output();
    List<JsonNode> found = new ArrayList<>();
    for (String line : output.substring(0, output.lastIndexOf('\n') + 1).lines().toList()) {
      JsonNode json = Json.read(line.getBytes(UTF_8), JsonNode.class);
      if (json.path("event").asText().equals(event)) {
        found.add(json);
      }
    }
    return found;
  }

  String url() throws Exception {
    process.await("the start", () -> !events("started").isEmpty());
    return events("started").get(0).get("status_page").asText();
  }

  HttpResponse<String> get(String path) throws Exception {
    return send(HttpRequest.newBuilder(URI.create(url() + path)));
  }

  HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  @Override
  public void close() {
    process.close();
  }
}
