package dev.sluice.mysql.internal.source;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Errors;
import dev.sluice.mysql.internal.MySqlLogin;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The database to follow, and what its address says of how. Its text holds no secret. */
public final class MySqlAddress {
  final MySqlLogin login;
  final String database;
  final boolean zeroDatesAsNull;

  /** A server drops a replica when another comes with the same number. */
  final long replicaId;

  public MySqlAddress(String uri, Map<String, String> environment) {
    this.login = new MySqlLogin(uri, environment, false, List.of("server-id", "zero-dates"));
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
