package dev.sluice.doris.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.Base64;
import java.util.Map;
import java.util.Properties;

/** The user and password. Everything that a server says goes through {@link #scrub}. */
public final class Credentials {
  private static final int LONGEST_MESSAGE = 600;

  private final String user;
  private final String password;
  private final String token;

  private Credentials(String user, String password) {
    this.user = user;
    this.password = password;
    this.token = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  public static Credentials from(Map<String, String> environment) {
    String user = environment.get("DORIS_USER");
    String password = environment.get("DORIS_PASSWORD");
    if (user == null || user.isEmpty() || password == null) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "Set DORIS_USER and DORIS_PASSWORD in the environment. For an account with no password,"
              + " set DORIS_PASSWORD to nothing.");
    }
    return new Credentials(user, password);
  }

  String user() {
    return user;
  }

  /** As a JDBC driver takes them. */
  Properties forDriver() {
    Properties properties = new Properties();
    properties.put("user", user);
    properties.put("password", password);
    return properties;
  }

  String authorization() {
    return "Basic " + token;
  }

  /** The start of a server's text, on one line and without the password in any spelling. */
  String scrub(String text) {
    String clean = text.replace(token, "***");
    if (!password.isEmpty()) {
      clean = clean.replace(password, "***").replace(DorisAddress.encode(password), "***");
    }
    clean = clean.replaceAll("://[^/\\s]*@", "://").replaceAll("\\s+", " ").strip();
    return clean.length() > LONGEST_MESSAGE ? clean.substring(0, LONGEST_MESSAGE) + "..." : clean;
  }

  @Override
  public String toString() {
    return "(credentials)";
  }
}
