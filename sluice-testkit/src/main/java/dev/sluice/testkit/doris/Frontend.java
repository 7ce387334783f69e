package dev.sluice.testkit.doris;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A frontend's endpoints. Frontends are numbered in the order they were added. */
record Frontend(
    Cluster cluster, Script script, RequestLog log, Account account, Network network, int number)
    implements Handler {
  private static final Duration WAIT_FOR_BODY = Duration.ofMillis(100);

  @Override
  public Reply handle(Exchange exchange) throws IOException, InterruptedException {
    if (exchange.is("PUT", "/api/*/*/_stream_load")) {
      return load(exchange);
    }
    if (!account.signed(exchange)) {
      return badCredentials();
    }
    try {
      if (exchange.is("GET", "/api/*/get_load_state")) {
        return loadState(exchange);
      } else if (exchange.is("GET", "/api/*/*/_schema")) {
        return schema(exchange);
      } else if (SqlEndpoint.accepts(exchange)) {
        return new SqlEndpoint(cluster, script, log).handle(exchange);
      } else if (exchange.is("GET", "/rest/v2/manager/cluster/cluster_info/conn_info")) {
        return ports();
      } else if (exchange.is("GET", "/api/backends")) {
        return backends();
      } else if (exchange.is("PUT", "/api/*/_stream_load_2pc")) {
        return toBackend(exchange);
      }
    } catch (DorisException e) {
      return Reply.envelope(1, e.detail());
    }
    log.refused(DorisException.notModelled("frontend endpoint " + exchange.path()));
    return Reply.html(404, "Not Found");
  }

  private Reply load(Exchange exchange) throws IOException, InterruptedException {
    Settings settings = cluster.settings;
    log.checkExpect(exchange);
    if (settings.continueBeforeRedirect && exchange.expectsContinue()) {
      exchange.sendContinue();
    }
    TimeUnit.NANOSECONDS.sleep(settings.redirectDelay.toNanos());
    if (settings.resetOnBodyBytes
        && exchange.hasUnreadBody()
        && exchange.receivesBytes(WAIT_FOR_BODY)) {
      return Reply.none(Reply.Action.RESET);
    }
    if (!LoadOptions.isGroupCommitMode(exchange.header("group_commit"))) {
      return failed(LoadOptions.BAD_GROUP_COMMIT);
    } else if (!account.signed(exchange)) {
      return badCredentials();
    } else if (!exchange.headers().containsKey("expect")) {
      return failed("There is no 100-continue header");
    } else if (!settings.loadPrivilege) {
      return failed(Statements.denied("LOAD"));
    } else if (!settings.computeGroup.isEmpty()
        && !settings.computeGroup.equals(exchange.header("cloud_cluster"))) {
      return failed("No cloud cluster name selected.");
    }
    Optional<URI> master = network.masterOf(number);
    if (settings.followerRedirectsLoads && master.isPresent()) {
      return redirect(master.get(), exchange);
    }
    String host = exchange.header("host");
    String policy = exchange.header("redirect-policy").toLowerCase(Locale.ROOT);
    if (host.indexOf(':') != host.lastIndexOf(':')) {
      return failed("Invalid header host: " + host);
    } else if (policy.equals("public") || policy.equals("private")) {
      return failed("The backend has no " + policy + " endpoint");
    }
    return toBackend(exchange);
  }

  private Reply toBackend(Exchange exchange) {
    return network
        .backend(Objects.requireNonNullElse(script.routes.poll(), cluster.settings.backendRoute))
        .map(backend -> redirect(backend, exchange))
        .orElseGet(() -> failed("No backend load available"));
  }

  private Reply loadState(Exchange exchange) {
    Optional<URI> master = network.masterOf(number);
    String label = exchange.parameter("label");
    if (master.isPresent()) {
      return redirect(master.get(), exchange);
    } else if (label.isEmpty()) {
      return Reply.envelope(403, "No label selected");
    }
    synchronized (cluster) {
      String state = cluster.database(exchange.segment(0)).transactions.poll(label);
      if (state.equals("UNKNOWN") && cluster.settings.release == Release.SEPARATED) {
        throw new DorisException(
            "getLabelState failed, errMsg:Label [" + label + "] has not found");
      }
      return Reply.envelope(0, state);
    }
  }

  private Reply redirect(URI server, Exchange exchange) {
    String location = account.location(server, exchange);
    return Reply.redirect(
        cluster.settings.release.redirectsInTheClear()
            ? location.replaceFirst("^https", "http")
            : location);
  }

  private Reply ports() {
    if (!cluster.settings.administrator) {
      return Reply.envelope(401, Statements.denied("ADMIN"));
    }
    return Reply.envelope(
        0,
        Json.object(
            "mysql",
            List.of(network.queryPort(number).address().getAuthority()),
            "http",
            List.of(network.frontend(number).address().getAuthority())));
  }

  private Reply schema(Exchange exchange) {
    if (!cluster.settings.selectPrivilege) {
      return Reply.envelope(401, Statements.denied("SELECT"));
    }
    synchronized (cluster) {
      Table table = cluster.table(exchange.segment(0), exchange.segment(1));
      return Reply.envelope(0, Descriptions.schema(table, cluster.settings.schemaShape));
    }
  }

  private Reply backends() {
    List<Map<String, Object>> alive =
        network.backend(cluster.settings.backendRoute).stream()
            .map(at -> Json.object("ip", at.getHost(), "http_port", at.getPort(), "is_alive", true))
            .toList();
    return Reply.envelope(0, Json.object("backends", alive));
  }

  private static Reply badCredentials() {
    return Reply.envelope(401, "Access denied: wrong user or password");
  }

  private static Reply failed(String message) {
    return Reply.status("FAILED", message);
  }
}
