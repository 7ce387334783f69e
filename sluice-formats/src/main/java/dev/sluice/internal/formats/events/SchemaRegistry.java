package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.ErrorCode;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Deadline;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Fetches Avro schemas by their ids, through Confluent's REST API. A failure is never a message's
 * fault, so it stops the run.
 */
public final class SchemaRegistry implements AvroSchemas.Source {
  public static final String USER = "SLUICE_SCHEMA_REGISTRY_USER";
  public static final String PASSWORD = "SLUICE_SCHEMA_REGISTRY_PASSWORD";

  private static final int LONGEST_REPLY = 4 << 20;

  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 5000;

  /** A request may take this part of the deadline, so that one lost reply is not the end. */
  private static final int LEAST_ATTEMPTS = 4;

  private final String address;
  private final @Nullable String authorization;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private record Reply(int status, Buffer body) {}

  /** The address has no credentials. They are in the environment, if the registry needs any. */
  public SchemaRegistry(URI address, Map<String, String> environment) {
    this.address = address.toString().replaceFirst("/+$", "");
    String user = environment.get(USER);
    String login = user + ":" + environment.getOrDefault(PASSWORD, "");
    this.authorization =
        user == null ? null : "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  /** Tries again until the deadline, while the registry is away or overloaded. */
  @Override
  public String fetch(int id) throws InterruptedIOException {
    Duration limit = Deadline.limit();
    long end = System.nanoTime() + limit.toNanos();
    try {
      for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
        String problem;
        try {
          Reply reply = get("/schemas/ids/" + id, limit.dividedBy(LEAST_ATTEMPTS));
          if (reply.status() < 500 && reply.status() != 408 && reply.status() != 429) {
            return schemaIn(reply, id);
          }
          problem = "HTTP status " + reply.status();
        } catch (ExecutionException e) {
          problem = Failures.reason(e);
        } catch (TimeoutException e) {
          problem = "no answer";
        }
        if (System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(pause) > end) {
          throw failure(
              ErrorCode.SOURCE_FAILED,
              "did not give the schema %d (%s). Check that it is running, and run again"
                  .formatted(id, problem));
        }
        Thread.sleep(pause);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Stopped");
    }
  }

  private Reply get(String path, Duration timeout)
      throws ExecutionException, TimeoutException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(address + path))
            .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    Buffer body = new Buffer(0);
    Consumer<byte[]> keep =
        part -> body.add(part, 0, Math.min(part.length, LONGEST_REPLY - body.size()));
    CompletableFuture<HttpResponse<Void>> reply =
        client.sendAsync(
            request.build(),
            HttpResponse.BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(keep)));
    try {
      return new Reply(reply.get(timeout.toNanos(), TimeUnit.NANOSECONDS).statusCode(), body);
    } finally {
      reply.cancel(true);
    }
  }

  /** No message repeats the reply, in which a proxy may echo the credentials. */
  private String schemaIn(Reply reply, int id) {
    if (reply.status() == 401 || reply.status() == 403) {
      throw failure(
          ErrorCode.SOURCE_REFUSED,
          "refused, with HTTP status %d. Set %s and %s to a user who may read schemas"
              .formatted(reply.status(), USER, PASSWORD));
    }
    JsonNode document = reply.status() == 200 ? read(reply.body()) : MissingNode.getInstance();
    String type = document.path("schemaType").asText("AVRO");
    if (!document.path("schema").isTextual()) {
      throw failure(
          ErrorCode.SOURCE_FAILED,
          "has no schema %d of up to 4 MiB (HTTP status %d). Check that --schema-registry is the connector's"
              .formatted(id, reply.status()));
    } else if (!type.equals("AVRO")) {
      throw UnreadEnvelopes.ofSchemaType(ValueText.quote(type)).refusal();
    } else if (!document.path("references").isEmpty()) {
      throw new Refusal(
          "Avro whose schema refers to other schemas",
          "Have Confluent's converter register the schemas, which writes each one whole");
    }
    return document.path("schema").textValue();
  }

  private static JsonNode read(Buffer body) {
    try {
      return requireNonNullElse(
          Json.read(body.toByteArray(), JsonNode.class), MissingNode.getInstance());
    } catch (IOException e) {
      return MissingNode.getInstance();
    }
  }

  private Refusal failure(ErrorCode code, String what) {
    return new Refusal(code, "the schema registry at " + address + " " + what);
  }
}
