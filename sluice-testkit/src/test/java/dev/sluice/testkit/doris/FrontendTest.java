package dev.sluice.testkit.doris;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testkit.process.Certificates;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FrontendTest extends DoubleFixture {
  private Wire.Response ask(String... extra) throws IOException {
    return call(doris.frontend(), LOAD, headers(0, extra));
  }

  private URI target() throws IOException {
    return URI.create(ask().headers().get("Location"));
  }

  @Test
  void redirectsWithThePasswordAndWithoutLookingAtTableOrLabel() throws IOException {
    Wire.Response reply =
        call(doris.frontend(), "PUT /api/no/a%20b/_stream_load", headers(9, "label: a.b"));
    assertThat(reply.status()).isEqualTo(307);
    assertThat(reply.headers().get("Location"))
        .isEqualTo(
            "http://ann:p%40ss@" + doris.backend().getAuthority() + "/api/no/a%20b/_stream_load?");
    assertThat(doris.violations()).isEmpty();
  }

  @Test
  void checksInOrder() throws IOException {
    doris.settings().loadPrivilege(false);
    assertThat(ask("group_commit: x", "Authorization", "Expect").text("msg"))
        .contains("group_commit");
    assertThat(ask("Authorization", "Expect").text("code")).isEqualTo("401");
    assertThat(ask("Expect").body())
        .isEqualTo("{\"status\":\"FAILED\",\"msg\":\"There is no 100-continue header\"}");
    assertThat(ask().text("msg")).contains("(LOAD)");
    doris.settings().loadPrivilege(true);
    assertThat(ask("Host: [::1]:8030").text("status")).isEqualTo("FAILED");
    assertThat(doris.violations()).hasSize(3).allMatch(text -> text.contains("without Expect"));
  }

  @Test
  void canContinueFirstAndRedirectSlowly() throws IOException {
    doris.settings().continueBeforeRedirect(true).redirectDelay(Duration.ofMillis(40));
    long start = System.nanoTime();
    try (Wire wire = new Wire(doris.frontend())) {
      assertThat(wire.head(LOAD, headers(5)).read().status()).isEqualTo(100);
      assertThat(wire.read().status()).isEqualTo(307);
    }
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isGreaterThanOrEqualTo(Duration.ofMillis(40));
  }

  @Test
  void reportsABodyEvenAfterTheRedirect() throws IOException {
    try (Wire wire = new Wire(doris.frontend())) {
      wire.head(LOAD, headers(5)).read();
      wire.send(new byte[5]);
    }
    assertThat(doris.violations()).singleElement().asString().startsWith("5 body bytes reached");
  }

  @Test
  void canResetAClientThatWritesABody() throws IOException {
    doris.settings().resetOnBodyBytes(true);
    try (Wire wire = new Wire(doris.frontend())) {
      wire.head(LOAD, headers(5)).send(new byte[5]);
      assertThatThrownBy(wire::read).isInstanceOf(SocketException.class);
    }
    assertThat(ask().status()).isEqualTo(307);
  }

  @Test
  void advertisesBrokenBackendsInTurn() throws IOException {
    doris.redirectNext(BackendRoute.REFUSING, BackendRoute.SILENT, BackendRoute.NONE);
    URI refusing = target();
    assertThatThrownBy(() -> new Wire(refusing)).isInstanceOf(ConnectException.class);
    try (Wire wire = new Wire(target())) {
      wire.socket.setSoTimeout(50);
      assertThatThrownBy(wire.head(LOAD, headers(0))::read)
          .isInstanceOf(SocketTimeoutException.class);
    }
    assertThat(ask().text("status")).isEqualTo("FAILED");
    assertThat(target().getPort()).isEqualTo(doris.backend().getPort());
    doris.settings().advertisedBackend(doris.frontend());
    assertThat(target().getPort()).isEqualTo(doris.frontend().getPort());
  }

  @Test
  void aFollowerDefersToTheMasterWhileThereIsOne() throws IOException {
    URI follower = doris.addFollower();
    String lookUp = "GET /api/db/get_load_state?label=a";
    String master = doris.frontend().getAuthority();
    assertThat(call(follower, lookUp, List.of()).headers().get("Location"))
        .endsWith(master + "/api/db/get_load_state?label=a");
    assertThat(call(follower, LOAD, headers(0)).headers().get("Location"))
        .contains(doris.backend().getAuthority());
    doris.settings().followerRedirectsLoads(true);
    assertThat(call(follower, LOAD, headers(0)).headers().get("Location")).contains(master);

    doris.stopFrontend(doris.frontend());
    assertThatThrownBy(this::ask).isInstanceOf(ConnectException.class);
    assertThat(call(follower, lookUp, List.of()).text("data")).isEqualTo("UNKNOWN");
    doris.restartFrontend(doris.frontend());
    assertThat(ask().status()).isEqualTo(307);
    assertThat(call(doris.backend(), lookUp, List.of()).status()).isEqualTo(404);
  }

  @Test
  void keepsAConnectionAlive() throws IOException {
    try (Wire wire = new Wire(doris.frontend())) {
      assertThat(wire.head(LOAD, headers(0)).read().status()).isEqualTo(307);
      JsonNode backends = wire.head("GET /api/backends?is_alive=true", List.of()).read().json();
      assertThat(backends.at("/data/backends/0/http_port").asInt())
          .isEqualTo(doris.backend().getPort());
    }
  }

  @Test
  void speaksTls(@TempDir Path directory) throws Exception {
    SSLContext tls = Certificates.selfSigned(directory, "keys");
    try (DorisDouble secure = DorisDouble.start("ann", "p@ss", tls)) {
      URI at = secure.frontend();
      try (Wire wire = new Wire(tls.getSocketFactory().createSocket(at.getHost(), at.getPort()))) {
        assertThat(wire.head(LOAD, headers(5)).read().headers().get("Location"))
            .startsWith("https://");
      }
      assertThat(secure.violations()).isEmpty();
    }
  }
}
