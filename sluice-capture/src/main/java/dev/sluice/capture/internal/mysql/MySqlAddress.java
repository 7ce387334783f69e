package dev.sluice.capture.internal.mysql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.capture.internal.UriQuery;
import dev.sluice.internal.text.ValueText;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a database is, and how to log in. Its text holds no secret. */
public final class MySqlAddress {
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)(?:mysql|mariadb)://(?:(?<user>[^:@/?]+)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/(?<database>[^/?#@]+)(?:\\?(?<query>.*))?");
  private static final Pattern SECRET =
      Pattern.compile("(?is)^\\w+://[^/@]*:.*@|[?&][^=&]*(password|pwd)=");
  private static final List<String> PARAMETERS =
      List.of("user", "ssl-mode", "ssl-ca", "ssl-keystore", "server-id", "zero-dates");
  private static final Set<Integer> LOGIN_DENIED = Set.of(1045, 1130, 1698, 3159);
  private static final Set<Integer> PRIVILEGE_DENIED = Set.of(1044, 1142, 1143, 1227);

  /** As the {@code mysql} client has them. */
  enum SslMode {
    DISABLED,
    PREFERRED,
    REQUIRED,
    VERIFY_CA,
    VERIFY_IDENTITY
  }

  final String host;
  final int port;
  final String database;
  final String user;
  final String password;
  final SslMode sslMode;
  final @Nullable String authorities;
  final @Nullable String keyStore;
  final String keyStorePassword;
  final boolean zeroDatesAsNull;

  /** A server drops a replica when another comes with the same number. */
  final long replicaId;

  /** No message quotes the URI, which may hold a password in some unforeseen place. */
  public MySqlAddress(String uri, Map<String, String> environment) {
    if (SECRET.matcher(uri).find()) {
      throw wrong(
          "holds a password, which other users of this machine can see. Put it in MYSQL_PASSWORD");
    }
    Matcher parts = FORM.matcher(uri);
    boolean matches = parts.matches();
    this.port =
        matches && parts.group("port") != null ? Integer.parseInt(parts.group("port")) : 3306;
    if (!matches || port == 0 || port > 0xFFFF) {
      throw wrong("is malformed. Write it as mysql://HOST:PORT/DATABASE");
    }
    Map<String, String> given = new HashMap<>();
    UriQuery.parse(parts.group("query"))
        .forEach((name, value) -> given.put(parameter(name), value));
    this.host = parts.group("host").toLowerCase(Locale.ROOT);
    this.database = UriQuery.decode(parts.group("database"));
    this.user =
        parts.group("user") != null
            ? UriQuery.decode(parts.group("user"))
            : given.getOrDefault(
                "user", environment.getOrDefault("MYSQL_USER", System.getProperty("user.name")));
    this.password =
        environment.getOrDefault("MYSQL_PASSWORD", environment.getOrDefault("MYSQL_PWD", ""));
    this.authorities = given.get("ssl-ca");
    this.keyStore = given.get("ssl-keystore");
    this.keyStorePassword = environment.getOrDefault("MYSQL_KEYSTORE_PASSWORD", "");
    this.sslMode =
        sslMode(given.getOrDefault("ssl-mode", authorities == null ? "preferred" : "verify_ca"));
    String zeroDates = given.getOrDefault("zero-dates", "refuse");
    if (!zeroDates.matches("refuse|null")) {
      throw wrong("has a zero-dates that is neither refuse nor null");
    }
    this.zeroDatesAsNull = zeroDates.equals("null");
    String id =
        given.getOrDefault(
            "server-id", Long.toString(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31)));
    if (!id.matches("[1-9]\\d{0,9}") || Long.parseLong(id) >= 1L << 32) {
      throw wrong("has a server-id that is not from 1 to 4294967295");
    }
    this.replicaId = Long.parseLong(id);
  }

  /** Takes the drivers' spelling, such as sslMode, as well as the client's. */
  private static String parameter(String name) {
    return PARAMETERS.stream()
        .filter(known -> known.replace("-", "").equalsIgnoreCase(name.replaceAll("[-_]", "")))
        .findFirst()
        .orElseThrow(() -> wrong("has a parameter other than " + String.join(", ", PARAMETERS)));
  }

  private static SslMode sslMode(String text) {
    return Arrays.stream(SslMode.values())
        .filter(mode -> mode.name().equalsIgnoreCase(text.replace('-', '_')))
        .findFirst()
        .orElseThrow(
            () ->
                wrong(
                    "has an ssl-mode other than disabled, preferred, required, verify_ca and"
                        + " verify_identity"));
  }

  static SluiceException wrong(String problem) {
    return new SluiceException(ErrorCode.INVALID_ARGUMENT, "The MySQL address " + problem + ".");
  }

  SluiceException refusal(String problem) {
    return new SluiceException(ErrorCode.SOURCE_REFUSED, this + " " + problem + ".");
  }

  static boolean isDenied(SQLException failure) {
    return PRIVILEGE_DENIED.contains(failure.getErrorCode());
  }

  public SluiceException explain(SQLException failure) {
    String cause =
        ValueText.printable(
            String.valueOf(failure.getMessage())
                .replaceFirst("^\\(conn=-?\\d+\\) ", "")
                .replaceFirst("\\.$", ""));
    if (LOGIN_DENIED.contains(failure.getErrorCode())) {
      return refusal("refused: " + cause + ". Check MYSQL_USER, MYSQL_PASSWORD and ssl-mode");
    } else if (isDenied(failure)) {
      return refusal("refused: " + cause + ". Grant that to the user, and run again");
    }
    return new SluiceException(
        ErrorCode.SOURCE_FAILED,
        "%s failed: %s. Check the address and ssl-mode, and run again.".formatted(this, cause),
        failure);
  }

  @Override
  public String toString() {
    return "mysql://%s:%d/%s".formatted(host, port, ValueText.printable(database));
  }
}
