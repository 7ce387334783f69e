package dev.sluice.mysql.internal.source;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.Hosts;
import dev.sluice.connector.Errors;
import dev.sluice.mysql.internal.MySqlLogin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The database to follow, and what its address says of how. Its text holds no secret. */
public final class MySqlAddress {
  private static final Pattern HOSTS = Pattern.compile("(?s)(\\w+://(?:[^/?]*@)?)([^/?@]*)(.*)");

  /** That of the first host, which names the source, or of the one that a run uses. */
  final MySqlLogin login;

  private final List<MySqlLogin> hosts;
  final String database;
  final boolean zeroDatesAsNull;

  /** A server drops a replica when another comes with the same number. */
  final long replicaId;

  public MySqlAddress(String uri, Map<String, String> environment) {
    this(
        eachHost(uri)
            .map(one -> new MySqlLogin(one, environment, false, List.of("server-id", "zero-dates")))
            .toList());
  }

  private static Stream<String> eachHost(String uri) {
    Matcher parts = HOSTS.matcher(uri);
    return parts.matches()
        ? Stream.of(parts.group(2).split(",", -1))
            .map(host -> parts.group(1) + host + parts.group(3))
        : Stream.of(uri);
  }

  private MySqlAddress(List<MySqlLogin> hosts) {
    this.hosts = hosts;
    this.login = hosts.get(0);
    this.database = login.database;
    String zeroDates = login.parameter("zero-dates").orElse("refuse");
    if (!zeroDates.matches("refuse|null")) {
      throw MySqlLogin.wrong("has a zero-dates that is neither refuse nor null");
    }
    this.zeroDatesAsNull = zeroDates.equals("null");
    String id =
        login
            .parameter("server-id")
            .orElseGet(
                () -> Long.toString(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31)));
    if (!id.matches("[1-9]\\d{0,9}") || Long.parseLong(id) >= 1L << 32) {
      throw MySqlLogin.wrong("has a server-id that is not from 1 to 4294967295");
    }
    this.replicaId = Long.parseLong(id);
  }

  /** The one host that a run is to use: of several, the first that takes writes. */
  public MySqlAddress locate() {
    if (login.authorities != null) {
      BinlogClient.readAuthorities(login.authorities);
    }
    if (hosts.size() == 1) {
      return this;
    }
    List<SluiceException> failures = new ArrayList<>();
    for (MySqlLogin host : hosts) {
      MySqlAddress one = new MySqlAddress(List.of(host));
      try (Session session = new Session(host)) {
        if (session.rows("SELECT @@read_only").get(0).text(0).matches("0|OFF")) {
          return one;
        }
      } catch (SQLException e) {
        failures.add(one.explain(e));
      }
    }
    throw Hosts.noneIs(
        "a server that takes writes",
        hosts.stream().map(host -> host.host + ":" + host.port).toList(),
        failures);
  }

  SluiceException refusal(String problem) {
    return new SluiceException(ErrorCode.SOURCE_REFUSED, this + " " + problem + ".");
  }

  public SluiceException explain(SQLException failure) {
    return MySqlLogin.denial(failure)
        .map(this::refusal)
        .orElseGet(
            () ->
                new SluiceException(
                    ErrorCode.SOURCE_FAILED,
                    "%s failed: %s. Check the address and ssl-mode, and run again."
                        .formatted(this, Errors.words(failure)),
                    failure));
  }

  @Override
  public String toString() {
    return login.toString();
  }
}
