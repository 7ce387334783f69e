package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import dev.sluice.cdc.Handover;
import dev.sluice.connector.Deadline;
import dev.sluice.connector.WatchedSocket;
import dev.sluice.mysql.internal.MySqlLogin;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.client.tls.MariaDbX509TrustingManager;

/** Has the binlog client log in and ask for the log, and runs it on a thread of its own. */
final class BinlogClient implements AutoCloseable {
  private static final int QUEUE_BYTES = 4 << 20;

  /** MariaDB sends its own kinds of events, GTIDs among them, only to a replica of this level. */
  private static final int UNDERSTANDS_GTIDS = 4;

  // The client alone logs through the JDK, and so to standard error. Its failures are reported.
  private static final Logger CLIENT_LOG = Logger.getLogger(BinaryLogClient.class.getPackageName());

  private final Handover<BinlogEvent> events = new Handover<>(QUEUE_BYTES);
  private final Socket socket = new WatchedSocket(Deadline.Probe.NONE);
  private @Nullable Exception failure;

  /** A {@link Session} has logged in before, and so it is known whether the server has TLS. */
  BinlogClient(MySqlAddress address, Place from) {
    CLIENT_LOG.setLevel(Level.OFF);
    MySqlLogin login = address.login;
    BinaryLogClient client =
        new BinaryLogClient(login.host, login.port, login.user, login.password);
    client.setServerId(address.replicaId);
    client.setBinlogFilename(from.file());
    client.setBinlogPosition(from.offset());
    client.setSocketFactory(() -> socket);
    client.setConnectTimeout(0);
    client.setSSLMode(SSLMode.valueOf(login.mode().name()));
    client.setSslSocketFactory(plain -> secure(plain, login));
    // It would connect again in the middle of a transaction.
    client.setKeepAlive(false);
    // With heartbeats, an idle log is not silent.
    client.setHeartbeatInterval(Deadline.limit().toMillis() / 5);
    // The server must wait out a long commit, or a low rate limit.
    client.setNetWriteTimeout(Duration.ofDays(1).toSeconds());
    client.setMariaDbSlaveCapability(UNDERSTANDS_GTIDS);
    // Later MariaDB leaves out the ends of most events, so none may be missing from the count.
    client.setUseSendAnnotateRowsEvent(true);
    client.setEventDeserializer(new EventTap(events));
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient failed, Exception error) {
            failure = error;
          }
        });
    events.start(
        "log",
        () -> {
          client.connect();
          throw new IOException("the server has stopped sending its log", failure);
        });
  }

  private static SSLSocket secure(Socket plain, MySqlLogin login) throws SocketException {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys(login), authorities(login), null);
      return (SSLSocket)
          context.getSocketFactory().createSocket(plain, login.host, login.port, true);
    } catch (GeneralSecurityException | IOException e) {
      throw (SocketException) new SocketException(e.getMessage()).initCause(e);
    }
  }

  private static KeyManager[] keys(MySqlLogin login) throws GeneralSecurityException, IOException {
    if (login.keyStore == null) {
      return new KeyManager[0];
    }
    char[] password = login.keyStorePassword.toCharArray();
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(KeyStore.getInstance(new File(login.keyStore), password), password);
    return factory.getKeyManagers();
  }

  private static TrustManager[] authorities(MySqlLogin login)
      throws GeneralSecurityException, IOException {
    if (login.mode() == MySqlLogin.SslMode.REQUIRED) {
      return new TrustManager[] {new MariaDbX509TrustingManager()};
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(login.authorities == null ? null : readAuthorities(login.authorities));
    return factory.getTrustManagers();
  }

  static KeyStore readAuthorities(String pem) {
    try (InputStream in = Files.newInputStream(Path.of(pem))) {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("authority" + store.size(), certificate);
      }
      return store;
    } catch (GeneralSecurityException | IOException e) {
      throw MySqlLogin.wrong("has an ssl-ca that is no file of PEM certificates");
    }
  }

  /** The next event, or null if none came in that time. */
  @Nullable BinlogEvent next(Duration wait) throws SQLException, InterruptedException {
    return events.poll(wait);
  }

  @Override
  public void close() throws SQLException {
    events.close();
    try {
      socket.close();
    } catch (IOException e) {
      throw new SQLException(e);
    }
  }
}
