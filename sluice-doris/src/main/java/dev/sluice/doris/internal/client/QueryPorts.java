package dev.sluice.doris.internal.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Finds each frontend's MySQL port. Thread-safe. */
final class QueryPorts {
  private static final Set<Integer> USUAL_HTTP_PORTS = Set.of(8030, 8050);
  private static final int USUAL_PORT = 9030;

  private final Frontends frontends;
  private final Map<URI, OptionalInt> found = new ConcurrentHashMap<>();

  QueryPorts(Frontends frontends) {
    this.frontends = frontends;
  }

  /** Empty if SQL is to go over HTTP. */
  Optional<URI> of(URI frontend) throws IOException {
    OptionalInt port = frontends.connecting().queryPort();
    if (port.isEmpty()) {
      port = found.get(frontend);
    }
    if (port == null) {
      Http.Request request = Http.Request.get("/rest/v2/manager/cluster/cluster_info/conn_info");
      port = choose(frontend, frontends.ask(frontend, request, any -> true).json().path("data"));
      found.put(frontend, port);
    }
    return port.orElse(0) == 0
        ? Optional.empty()
        : Optional.of(
            URI.create(
                "mysql://"
                    + frontend.getAuthority().replaceFirst("[0-9]+$", "")
                    + port.getAsInt()));
  }

  /**
   * Only an administrator is told the ports. They are those inside the cluster: where the HTTP port
   * is mapped to another, the same number on this host could be another cluster's.
   */
  static OptionalInt choose(URI frontend, JsonNode told) {
    int dialled = DorisAddress.port(frontend);
    OptionalInt http = port(told.at("/http/0"));
    if (http.isEmpty()) {
      return USUAL_HTTP_PORTS.contains(dialled) ? OptionalInt.of(USUAL_PORT) : OptionalInt.empty();
    }
    // With TLS, the certificate shows whose port it is.
    return http.getAsInt() == dialled || frontend.getScheme().equals("https")
        ? port(told.at("/mysql/0"))
        : OptionalInt.empty();
  }

  private static OptionalInt port(JsonNode server) {
    String digits = server.asText().replaceFirst(".*:", "");
    return digits.matches("[0-9]{1,5}") && Integer.parseInt(digits) <= 0xFFFF
        ? OptionalInt.of(Integer.parseInt(digits))
        : OptionalInt.empty();
  }
}
