package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;

/** The one user the cluster knows. */
record Account(String user, String password) {
  boolean signed(Exchange exchange) {
    String token = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    return exchange.header("authorization").equals("Basic " + token);
  }

  /** A redirect target as Doris writes it: with the password, and a "?" even before no query. */
  String location(URI server, Exchange exchange) {
    try {
      String userInfo = user + ":" + password;
      URI origin =
          new URI(server.getScheme(), userInfo, server.getHost(), server.getPort(), "", null, null);
      return origin.toASCIIString() + exchange.path() + "?" + exchange.query();
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("Cannot redirect to " + server, e);
    }
  }
}
