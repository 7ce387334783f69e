package dev.sluice.internal.formats.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Deadline;
import dev.sluice.testkit.kafka.FakeRegistry;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated("It shortens the deadline of the process")
class SchemaRegistryTest {
  private static final String SECRET = "correct horse";
  private static final String SCHEMA =
      "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"v\",\"type\":%s}]}";

  private FakeRegistry server;
  private AvroSchemas registry;

  @BeforeEach
  void start() throws IOException {
    server = new FakeRegistry();
    registry =
        new AvroSchemas(
            new SchemaRegistry(
                URI.create(server.url() + "/"),
                Map.of(SchemaRegistry.USER, "reader", SchemaRegistry.PASSWORD, SECRET)));
  }

  @AfterEach
  void stop() {
    System.clearProperty(Deadline.PROPERTY);
    server.close();
  }

  private SluiceException failure() {
    return catchThrowableOfType(Refusal.class, () -> registry.get(1)).at("here");
  }

  @Test
  void outlastsAnOutageAndAsksOnce() throws IOException {
    server.register(SCHEMA.formatted("\"long\""));
    server.failWith(503, 429);
    assertThat(registry.get(1).rows().parts().get(0).base()).isEqualTo("int64");
    registry.get(1);
    assertThat(server.authorizations())
        .hasSize(3)
        .containsOnly("Basic cmVhZGVyOmNvcnJlY3QgaG9yc2U=");
  }

  @Test
  void givesUpOnSilenceAndOnAServerThatIsGone() {
    System.setProperty(Deadline.PROPERTY, "200");
    server.failWith(0, 0, 0, 0);
    assertThat(failure()).hasMessageContaining("no answer");
    server.close();
    assertThat(failure().code()).isEqualTo(ErrorCode.SOURCE_FAILED);
  }

  @ParameterizedTest
  @CsvSource({"401,SOURCE_REFUSED", "403,SOURCE_REFUSED", "404,SOURCE_FAILED", "302,SOURCE_FAILED"})
  void aRefusalIsFinalAndShowsNoCredentials(int status, ErrorCode code) {
    server.failWith(status);
    SluiceException failure = failure();
    assertThat(failure.code()).isEqualTo(code);
    assertThat(failure.getMessage())
        .doesNotContain(SECRET, server.authorizations().get(0).substring("Basic ".length()));
    assertThat(server.authorizations()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "PROTOBUF|1|PROTOBUF",
        "AVRO|[\"null\",\"R\"]|contains itself",
        "AVRO|[\"int\",\"string\"]|several types",
        "AVRO|\"Unknown\"|not valid"
      })
  void otherSchemasAreRefusedByName(String kind, String type, String words) {
    server.register(Map.of("schemaType", kind, "schema", SCHEMA.formatted(type)));
    SluiceException failure = failure();
    assertThat(failure.code()).isEqualTo(ErrorCode.UNSUPPORTED);
    assertThat(failure).hasMessageContaining(words);
  }
}
