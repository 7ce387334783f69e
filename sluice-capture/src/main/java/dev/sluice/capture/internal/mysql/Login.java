package dev.sluice.capture.internal.mysql;

import static java.util.Objects.requireNonNull;

import dev.sluice.capture.internal.mysql.MySqlAddress.SslMode;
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
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** Gives Sluice's connections and Debezium's the same credentials and TLS. */
final class Login implements Closeable {
  // The store holds only public certificates, but cannot be read without a password.
  private static final String STORE_PASSWORD = "certificates";

  private final MySqlAddress address;
  private final @Nullable Path trustStore;
  private SslMode mode;

  Login(MySqlAddress address) throws IOException {
    this.address = address;
    this.mode = address.sslMode;
    this.trustStore =
        address.authorities == null ? null : toTrustStore(Path.of(address.authorities));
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
      throw MySqlAddress.wrong("has an ssl-ca that is no file of PEM certificates");
    }
  }

  /** MariaDB's driver serves both kinds of server. */
  Connection connect() throws SQLException {
    try {
      Properties properties = new Properties();
      properties.putAll(driverSettings());
      properties.putAll(
          Map.of(
              "user",
              address.user,
              "password",
              address.password,
              "sslMode",
              mariaDbMode(),
              "connectTimeout",
              "20000",
              "allowLocalInfile",
              "false"));
      Connection connection =
          requireNonNull(
              new Driver()
                  .connect(
                      "jdbc:mariadb://%s:%d/".formatted(address.host, address.port), properties));
      mode = mode == SslMode.PREFERRED ? SslMode.REQUIRED : mode;
      return connection;
    } catch (SQLException e) {
      if (mode != SslMode.PREFERRED
          || !String.valueOf(e.getMessage()).contains("ssl not enabled in the server")) {
        throw e;
      }
      mode = SslMode.DISABLED;
      return connect();
    }
  }

  private Map<String, String> driverSettings() {
    Map<String, String> settings = new HashMap<>();
    // Without TLS, MySQL's default login needs the server's key in order to encrypt the password.
    settings.put("allowPublicKeyRetrieval", Boolean.toString(mode == SslMode.DISABLED));
    if (address.authorities != null) {
      settings.put("serverSslCert", address.authorities);
    }
    if (address.keyStore != null) {
      settings.put("keyStore", address.keyStore);
      settings.put("keyStorePassword", address.keyStorePassword);
    }
    return settings;
  }

  private String mariaDbMode() {
    return switch (mode) {
      case DISABLED -> "disable";
      case PREFERRED, REQUIRED -> "trust";
      case VERIFY_CA -> "verify-ca";
      case VERIFY_IDENTITY -> "verify-full";
    };
  }

  Map<String, String> connectorSettings(boolean mariaDb) {
    Map<String, String> settings = new HashMap<>();
    driverSettings().forEach((name, value) -> settings.put("database." + name, value));
    settings.put("database.hostname", address.host);
    settings.put("database.port", Integer.toString(address.port));
    settings.put("database.user", address.user);
    settings.put("database.password", address.password);
    settings.put("database.server.id", Long.toString(address.replicaId));
    settings.put(
        "database.ssl.mode", mariaDb ? mariaDbMode() : mode.name().toLowerCase(Locale.ROOT));
    // The drivers refuse a server whose own zone has a name that Java does not know.
    settings.put(mariaDb ? "database.timezone" : "database.connectionTimeZone", "UTC");
    if (trustStore != null) {
      settings.put("database.ssl.truststore", trustStore.toString());
      settings.put("database.ssl.truststore.password", STORE_PASSWORD);
    }
    if (address.keyStore != null) {
      settings.put("database.ssl.keystore", address.keyStore);
      settings.put("database.ssl.keystore.password", address.keyStorePassword);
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
