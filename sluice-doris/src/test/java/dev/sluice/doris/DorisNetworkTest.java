package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.contract.Orders;
import dev.sluice.testkit.doris.BackendRoute;
import dev.sluice.testkit.doris.DorisDouble;
import dev.sluice.testkit.doris.Listener;
import dev.sluice.testkit.doris.Release;
import dev.sluice.testkit.doris.Request;
import dev.sluice.testkit.doris.SqlAccess;
import dev.sluice.testkit.process.Certificates;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DorisNetworkTest extends DoubleFixture {
  @BeforeEach
  void createTable() {
    create(Orders.KEYED).append(0, 1);
  }

  @Test
  void evenOneRowWaitsForTheBackendToAskForIt() {
    doris
        .settings()
        .continueBeforeRedirect(true)
        .resetOnBodyBytes(true)
        .redirectDelay(Duration.ofMillis(30));
    deliver();
    assertInStep();
    List<Request> loads = doris.requests().stream().filter(Request::isLoad).toList();
    assertThat(loads)
        .allSatisfy(
            load ->
                assertThat(load.headers())
                    .containsEntry("expect", "100-continue")
                    .containsEntry("group_commit", "off_mode"));
    assertThat(loads)
        .filteredOn(load -> load.listener() != Listener.BACKEND)
        .isNotEmpty()
        .allMatch(load -> load.bodyBytes() == 0 && load.label().isEmpty());
  }

  @ParameterizedTest
  @EnumSource(names = {"REFUSING", "SILENT"})
  void anUnreachableBackendIsANetworkProblemThatBeUrlGetsRound(BackendRoute route) {
    doris.settings().backendRoute(route);
    sinkOptions =
        sink ->
            sink.retries(0)
                .connectTimeout(Duration.ofSeconds(1))
                .requestTimeout(Duration.ofSeconds(1));
    assertThat(assertFails(ErrorCode.NETWORK_ERROR, this::deliver))
        .contains("backend http://127.0.0.1:", "--be-url", "8040")
        .doesNotContain("s3cret");
    sinkOptions = sink -> sink.beUrl(doris.backend().toString());
    deliver();
    assertInStep();
  }

  @Test
  void aRetryGoesToAnotherBackend() {
    doris.redirectNext(BackendRoute.REFUSING, BackendRoute.NONE, BackendRoute.REFUSING);
    deliver();
    assertInStep();
  }

  @Test
  void anotherFrontendTakesOver() {
    URI follower = doris.addFollower();
    frontends += "," + follower.getAuthority();
    doris.stopFrontend(doris.frontend());
    deliver();
    assertInStep();
    doris.stopFrontend(follower);
    assertThat(assertFails(ErrorCode.NETWORK_ERROR, this::deliver)).contains("frontend", "8030");
  }

  @Test
  void aFollowerMayRedirectToTheMaster() {
    frontends = "doris://" + doris.addFollower().getAuthority();
    doris.settings().followerRedirectsLoads(true);
    deliver();
    assertInStep();
  }

  @Test
  void aWrongPasswordOrAMissingRightIsRefusedAtOnce() {
    sinkOptions = sink -> sink.environment(Map.of("DORIS_USER", USER, "DORIS_PASSWORD", "wr0ng"));
    assertThat(assertFails(ErrorCode.TARGET_REFUSED, this::deliver))
        .contains("DORIS_PASSWORD")
        .doesNotContain("wr0ng");
    assertThat(doris.requests()).hasSize(1);
    sinkOptions = sink -> {};
    doris.settings().loadPrivilege(false);
    assertFails(ErrorCode.TARGET_REFUSED, this::deliver);
    doris.settings().loadPrivilege(true);
    deliver();
    assertInStep();
  }

  @Test
  void aTargetThatMayNotBeQueriedNeedsTheUsersWord() {
    doris.sql("CREATE DATABASE shop");
    doris.sql(
        "CREATE TABLE shop."
            + target
            + " (id BIGINT NOT NULL, name STRING) UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS"
            + " 1");
    doris.settings().sqlAccess(SqlAccess.DENIED);
    assertThat(assertFails(ErrorCode.FULL_RELOAD_NEEDED, this::deliver)).contains("may not query");
    deliver(options().fromSnapshot(OptionalLong.empty()));
    assertInStep();
  }

  @Test
  void httpsChecksTheCertificateAndNeverFallsBackToHttp() throws Exception {
    SSLContext tls = Certificates.selfSigned(folder, "keys");
    try (DorisDouble plain = doris) {
      doris = DorisDouble.start(USER, PASSWORD, tls);
      frontends = "doris+https://" + doris.frontend().getAuthority();
      sinkOptions = sink -> sink.retries(0);
      assertThat(assertFails(ErrorCode.NETWORK_ERROR, this::deliver)).contains("certif");

      sinkOptions = sink -> sink.sslContext(tls);
      doris.settings().advertisedBackend(plain.backend());
      assertThat(assertFails(ErrorCode.TARGET_REFUSED, this::deliver))
          .contains("in the clear")
          .doesNotContain("s3cret");
      assertThat(plain.requests()).isEmpty();

      doris.settings().advertisedBackend(null);
      deliver();
      assertInStep();
    }
  }

  /** The frontends have TLS, and the redirects are those of a cluster whose backends have none. */
  @ParameterizedTest
  @EnumSource(names = {"V2_1", "V4"})
  void httpsReachesTheBackendsThroughAProxy(Release release) throws Exception {
    SSLContext tls = Certificates.selfSigned(folder, "keys");
    try (DorisDouble plain = doris) {
      doris = DorisDouble.start(USER, PASSWORD, tls);
      doris
          .settings()
          .release(release)
          .advertisedBackend(URI.create("https://" + plain.backend().getAuthority()));
      frontends =
          "doris+https://%s,%s"
              .formatted(doris.addFollower().getAuthority(), doris.frontend().getAuthority());
      sinkOptions = sink -> sink.sslContext(tls).retries(0).connectTimeout(Duration.ofSeconds(3));
      assertThat(
              assertFails(
                  release == Release.V4 ? ErrorCode.NETWORK_ERROR : ErrorCode.TARGET_REFUSED,
                  this::deliver))
          .contains("no TLS of its own", "--be-url https://");

      sinkOptions = sink -> sink.sslContext(tls).beUrl(doris.backend().toString());
      deliver();
      assertInStep();
    }
  }

  @Test
  void withHttpsTheMySqlPortIsUsedOnlyWithTlsAndATrustedCertificate() throws Exception {
    SSLContext tls = Certificates.selfSigned(folder, "keys");
    doris.close();
    doris = DorisDouble.start(USER, PASSWORD, tls);
    frontends = "doris+https://" + doris.frontend().getAuthority();
    sinkOptions = sink -> sink.sslContext(tls).retries(0).queryPort(doris.queryPort());
    assertThat(assertFails(ErrorCode.NETWORK_ERROR, this::deliver)).contains("--query-port 0");

    try (DorisDouble impostor =
        DorisDouble.start(USER, PASSWORD, Certificates.selfSigned(folder, "other"))) {
      impostor.settings().queryPortTls(true);
      sinkOptions = sink -> sink.sslContext(tls).retries(0).queryPort(impostor.queryPort());
      assertFails(ErrorCode.NETWORK_ERROR, this::deliver);
      assertThat(impostor.requests()).isEmpty();
    }

    doris.settings().queryPortTls(true).httpSqlNeedsAdministrator(true);
    sinkOptions = sink -> sink.sslContext(tls).queryPort(doris.queryPort());
    deliver();
    assertInStep();
  }
}
