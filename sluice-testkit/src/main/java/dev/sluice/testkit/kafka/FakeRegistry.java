package dev.sluice.testkit.kafka;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** A schema registry on loopback, which answers Confluent's {@code GET /schemas/ids/ID}. */
public final class FakeRegistry implements AutoCloseable {
  private final HttpServer server;
  private final List<Map<String, String>> schemas = new CopyOnWriteArrayList<>();
  private final Queue<Integer> failures = new ConcurrentLinkedQueue<>();
  private final List<String> authorizations = new CopyOnWriteArrayList<>();

  public FakeRegistry() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/schemas/ids/", this::answer);
    server.start();
  }

  public String url() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  /** Returns the five bytes that a message of this Avro schema starts with. */
  public byte[] register(String schema) {
    return register(Map.of("schema", schema));
  }

  /** The same, for a reply with these members. */
  public byte[] register(Map<String, String> reply) {
    schemas.add(reply);
    return ByteBuffer.allocate(5).put((byte) 0).putInt(schemas.size()).array();
  }

  /** Answers the next requests with these statuses. Zero is no answer at all. */
  public void failWith(Integer... statuses) {
    failures.addAll(List.of(statuses));
  }

  /** The {@code Authorization} header of each request so far, or "null". */
  public List<String> authorizations() {
    return authorizations;
  }

  private void answer(HttpExchange exchange) throws IOException {
    String authorization = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
    authorizations.add(authorization);
    int id = Integer.parseInt(exchange.getRequestURI().getPath().replaceFirst(".*/", ""));
    Integer failure = failures.poll();
    int status = failure != null ? failure : id >= 1 && id <= schemas.size() ? 200 : 404;
    if (status != 0) {
      byte[] body =
          new ObjectMapper()
              .writeValueAsBytes(
                  status == 200 ? schemas.get(id - 1) : Map.of("message", authorization));
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
