package dev.sluice.mysql.internal.source;

import dev.sluice.connector.Deadline;
import dev.sluice.mysql.internal.MySqlLogin;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** Gives Sluice's connections and Debezium's the same credentials and TLS. */
final class Login implements Closeable {
  // The store holds only public certificates, but cannot be read without a password.
  private static final String STORE_PASSWORD = "certificates";

  private final MySqlAddress address;
  private final @Nullable Path trustStore;
  private final MySqlLogin server;

  Login(MySqlAddress address) throws IOException {
    this.address = address;
    this.server = address.login;
    this.trustStore = server.authorities == null ? null : toTrustStore(Path.of(server.authorities));
  }

  /** Servers hand out their authorities as PEM, and Debezium takes only Java's stores. */
  private static Path toTrustStore(Path pem) throws IOException {
    try (InputStream in = Files.newInputStream(pem)) {
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("authority" + store.size(), certificate);
      }
      Path file = Files.createTempFile("sluice-authorities", ".jks");
      try (OutputStream out = Files.newOutputStream(file)) {
        store.store(out, STORE_PASSWORD.toCharArray());
      }
      return file;
    } catch (GeneralSecurityException | NoSuchFileException e) {
      throw MySqlLogin.wrong("has an ssl-ca that is no file of PEM certificates");
    }
  }

  Connection connect() throws SQLException {
    return server.connect(new Driver());
  }

  Map<String, String> connectorSettings(boolean mariaDb) {
    Map<String, String> settings = new HashMap<>();
    server.driverSettings().forEach((name, value) -> settings.put("database." + name, value));
    settings.put("database.hostname", server.host);
    settings.put("database.port", Integer.toString(server.port));
    settings.put("database.user", server.user);
    settings.put("database.password", server.password);
    settings.put("database.server.id", Long.toString(address.replicaId));
    settings.put(
        "database.ssl.mode",
        mariaDb ? server.mariaDbMode() : server.mode().name().toLowerCase(Locale.ROOT));
    // The connector only asks short questions on its own connection.
    settings.put("database.socketTimeout", Long.toString(Deadline.limit().toMillis()));
    // The drivers refuse a server whose own zone has a name that Java does not know.
    settings.put(mariaDb ? "database.timezone" : "database.connectionTimeZone", "UTC");
    if (trustStore != null) {
      settings.put("database.ssl.truststore", trustStore.toString());
      settings.put("database.ssl.truststore.password", STORE_PASSWORD);
    }
    if (server.keyStore != null) {
      settings.put("database.ssl.keystore", server.keyStore);
      settings.put("database.ssl.keystore.password", server.keyStorePassword);
    }
    return settings;
  }

  @Override
  public void close() throws IOException {
    if (trustStore != null) {
      Files.deleteIfExists(trustStore);
    }
  }
}
