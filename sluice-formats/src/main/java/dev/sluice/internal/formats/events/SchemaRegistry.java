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
import dev.sluice.connector.Retry;
import dev.sluice.internal.io.Failures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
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

  private static final Duration FIRST_PAUSE = Duration.ofMillis(60);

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
    long end = System.nanoTime() + Deadline.limit().toNanos();
    try {
      return schemaIn(
          new Retry(
                  Integer.MAX_VALUE,
                  e -> e instanceof ConnectException && System.nanoTime() - end < 0,
                  Retry.doubling(FIRST_PAUSE))
              .run(() -> get("/schemas/ids/" + id)),
          id);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      throw failure(
          ErrorCode.SOURCE_FAILED,
          "did not give the schema %d (%s). Check that it is running, and run again"
              .formatted(id, e.getMessage()));
    }
  }

  /** Throws {@link ConnectException} for a failure that may pass. */
  private Reply get(String path) throws IOException {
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
      int status =
          reply.get(Deadline.limit().toNanos() / LEAST_ATTEMPTS, TimeUnit.NANOSECONDS).statusCode();
      if (status >= 500 || status == 408 || status == 429) {
        throw new ConnectException("HTTP status " + status);
      }
      return new Reply(status, body);
    } catch (ExecutionException | TimeoutException e) {
      throw new ConnectException(e instanceof TimeoutException ? "no answer" : Failures.reason(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Stopped");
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
