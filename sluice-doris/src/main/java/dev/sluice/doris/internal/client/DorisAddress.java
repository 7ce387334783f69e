package dev.sluice.doris.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.UriQuery;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A target, as {@code doris://host:port,host:port/database/table} names it.
 *
 * @param table empty if the URI ends with the database
 */
public record DorisAddress(
    Connecting.Transport transport, List<URI> frontends, String database, String table) {
  private static final Pattern SYNTAX =
      Pattern.compile("(doris|doris\\+https?)://([^/?#]+)/([^/?#]+)(?:/([^/?#]*))?");
  private static final Pattern HOST =
      Pattern.compile("([A-Za-z0-9._-]+|\\[[0-9A-Fa-f:.]+\\])(?::([0-9]{1,5}))?");
  private static final int DEFAULT_PORT = 8030;

  // No message repeats the text: a mistaken one could hold a password.
  public static DorisAddress parse(String uri) {
    refuseCredentials(uri, "--to");
    Matcher parts = SYNTAX.matcher(uri);
    if (!parts.matches()) {
      throw invalid(
          "--to must be doris://HOST:PORT/DATABASE/TABLE, or doris+https://..., with nothing after"
              + " it.");
    }
    String scheme = parts.group(1).endsWith("https") ? "https" : "http";
    Connecting.Transport transport =
        switch (parts.group(1)) {
          case "doris" -> Connecting.Transport.PRIVATE;
          case "doris+http" -> Connecting.Transport.CLEAR;
          default -> Connecting.Transport.TLS;
        };
    List<URI> frontends =
        Arrays.stream(parts.group(2).split(",", -1))
            .map(
                host ->
                    server(scheme, host, DEFAULT_PORT)
                        .orElseThrow(
                            () ->
                                invalid(
                                    "--to must name each frontend as HOST:PORT, with commas between"
                                        + " them.")))
            .toList();
    return new DorisAddress(
        transport,
        frontends,
        UriQuery.decode(parts.group(3)),
        UriQuery.decode(requireNonNullElse(parts.group(4), "")));
  }

  /** Reads {@code --be-url}. */
  public static URI parseBackend(String url) {
    refuseCredentials(url, "--be-url");
    Matcher parts = Pattern.compile("(https?)://([^/]+)/?").matcher(url);
    return (parts.matches() ? server(parts.group(1), parts.group(2), 8040) : Optional.<URI>empty())
        .orElseThrow(() -> invalid("--be-url must be http://HOST:PORT or https://HOST:PORT."));
  }

  /** The server of a {@code Location} header, whose password may hold any character unescaped. */
  static Optional<URI> redirected(String location) {
    Matcher parts = Pattern.compile("(?s)(https?)://(?:.*@)?([^/@]+)/api/.*").matcher(location);
    return parts.matches()
        ? server(parts.group(1), parts.group(2), parts.group(1).equals("https") ? 443 : 80)
        : Optional.empty();
  }

  private static Optional<URI> server(String scheme, String hostAndPort, int defaultPort) {
    Matcher host = HOST.matcher(hostAndPort);
    if (!host.matches()) {
      return Optional.empty();
    }
    int port = host.group(2) == null ? defaultPort : Integer.parseInt(host.group(2));
    return port > 65_535
        ? Optional.empty()
        : Optional.of(URI.create(scheme + "://" + host.group(1) + ":" + port));
  }

  /** Not {@link URI#getHost}, which has nothing for a name with an underscore. */
  static String host(URI server) {
    String authority = server.getAuthority();
    return authority.substring(0, authority.lastIndexOf(':')).replaceAll("[\\[\\]]", "");
  }

  static int port(URI server) {
    String authority = server.getAuthority();
    return Integer.parseInt(authority.substring(authority.lastIndexOf(':') + 1));
  }

  private static void refuseCredentials(String uri, String option) {
    if (uri.contains("@")) {
      throw invalid(
          option
              + " must not hold a user or a password. Set DORIS_USER and DORIS_PASSWORD instead.");
    }
  }

  static String encode(String part) {
    return URLEncoder.encode(part, UTF_8).replace("+", "%20");
  }

  private static SluiceException invalid(String message) {
    return new SluiceException(ErrorCode.INVALID_ARGUMENT, message);
  }

  public DorisAddress withTable(String name) {
    return new DorisAddress(transport, frontends, database, name);
  }

  /** By its first frontend alone, so that others can come and go. */
  @Override
  public String toString() {
    return "doris://"
        + frontends.get(0).getAuthority()
        + "/"
        + encode(database)
        + "/"
        + encode(table);
  }
}
