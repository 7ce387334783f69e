package dev.sluice.capture.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.text.ValueText;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.Driver;

/** Where a database is, and how to log in. Its text holds no secret. */
public final class Address {
  static final String APPLICATION = "sluice";

  // java.net.URI would refuse a host with an underscore, which containers often have.
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)postgres(?:ql)?://(?:(?<user>[^:@/?]+)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/(?<database>[^/?#@]+)(?:\\?(?<query>.*))?");
  private static final Pattern SECRET =
      Pattern.compile("(?is)^\\w+://[^/@]*:.*@|[?&](ssl)?password=");

  /** The driver's settings that a URI may have. Others could change how values are printed. */
  private static final List<String> PARAMETERS =
      List.of(
          "user",
          "sslmode",
          "sslrootcert",
          "sslcert",
          "sslkey",
          "sslNegotiation",
          "channelBinding");

  /** What decides how values are printed, and what would end a long copy or an idle connection. */
  private static final String SESSION =
"""
SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'iso_8601';
SET bytea_output = 'hex'; SET extra_float_digits = 3; SET search_path = pg_catalog;
SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN
  ('statement_timeout', 'transaction_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout')
""";

  private final String host;
  private final int port;
  private final String database;
  private final Map<String, String> settings;

  private Address(String host, int port, String database, Map<String, String> settings) {
    this.host = host;
    this.port = port;
    this.database = database;
    this.settings = Map.copyOf(settings);
  }

  /** No message quotes the URI, which may hold a password in some unforeseen place. */
  public static Address parse(String uri, Map<String, String> environment) {
    Matcher parts = FORM.matcher(uri);
    boolean matches = parts.matches();
    if (SECRET.matcher(uri).find()) {
      throw wrong(
          "holds a password, which other users of this machine can see. Put it in PGPASSWORD, or"
              + " that of a key in PGSSLPASSWORD");
    }
    int port =
        matches && parts.group("port") != null ? Integer.parseInt(parts.group("port")) : 5432;
    if (!matches || port == 0 || port > 65_535) {
      throw wrong("is malformed. Write it as postgres://HOST:PORT/DATABASE");
    }
    Map<String, String> settings = new HashMap<>(Map.of("user", System.getProperty("user.name")));
    for (String name :
        Stream.concat(PARAMETERS.stream(), Stream.of("password", "sslpassword")).toList()) {
      String value = environment.getOrDefault("PG" + name.toUpperCase(Locale.ROOT), "");
      if (!value.isEmpty()) {
        settings.put(name, value);
      }
    }
    if (parts.group("user") != null) {
      settings.put("user", decode(parts.group("user")));
    }
    for (String pair : Objects.requireNonNullElse(parts.group("query"), "").split("&", -1)) {
      String[] sides = pair.split("=", 2);
      if (!pair.isEmpty()) {
        settings.put(parameter(sides.length == 2 ? sides[0] : ""), decode(sides[1]));
      }
    }
    return new Address(
        parts.group("host").toLowerCase(Locale.ROOT),
        port,
        decode(parts.group("database")),
        settings);
  }

  /** Takes libpq's spelling as well as the driver's. */
  private static String parameter(String name) {
    return PARAMETERS.stream()
        .filter(name.replace("_", "")::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(
            () ->
                wrong(
                    "has a parameter that is not NAME=VALUE with one of "
                        + String.join(", ", PARAMETERS)));
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw wrong("has a % without two hexadecimal digits. Write it as %25");
    }
  }

  private static SluiceException wrong(String problem) {
    return new SluiceException(
        ErrorCode.INVALID_ARGUMENT, "The PostgreSQL address " + problem + ".");
  }

  String database() {
    return database;
  }

  private String encodedDatabase() {
    return URLEncoder.encode(database, UTF_8).replace("+", "%20");
  }

  Connection connect(Map<String, String> more) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(
        Map.of("ApplicationName", APPLICATION, "tcpKeepAlive", "true", "binaryTransfer", "false"));
    properties.putAll(settings);
    properties.putAll(more);
    Connection connection =
        requireNonNull(
            new Driver()
                .connect(
                    "jdbc:postgresql://%s:%d/%s".formatted(host, port, encodedDatabase()),
                    properties));
    try (Statement statement = connection.createStatement()) {
      statement.execute(SESSION);
      return connection;
    } catch (SQLException e) {
      try (connection) {
        throw e;
      }
    }
  }

  public SluiceException explain(SQLException failure) {
    String state = String.valueOf(failure.getSQLState());
    String cause =
        ValueText.printable(
            String.valueOf(failure.getMessage())
                .replaceAll("\\s*\\n\\s*", " ")
                .replaceFirst("\\.$", ""));
    if (state.startsWith("28") || state.equals("08004")) {
      return refused(
          cause, "Check PGUSER, PGPASSWORD, sslmode and the server's pg_hba.conf", failure);
    } else if (state.equals("3D000")) {
      return refused(cause, "Check the name of the database", failure);
    } else if (state.equals("42501")) {
      return refused(cause, "Grant that to the user, and run again", failure);
    }
    return new SluiceException(
        ErrorCode.SOURCE_FAILED,
        "%s failed: %s. Mend the cause and run again.".formatted(this, cause),
        failure);
  }

  private SluiceException refused(String cause, String cure, SQLException failure) {
    return new SluiceException(
        ErrorCode.SOURCE_REFUSED, "%s refused: %s. %s.".formatted(this, cause, cure), failure);
  }

  @Override
  public String toString() {
    return "postgres://%s:%d/%s".formatted(host, port, encodedDatabase());
  }
}
