package dev.sluice.doris.internal.client;

import static java.util.Objects.requireNonNull;

import dev.sluice.connector.WatchedSocket;
import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.mariadb.jdbc.Driver;
import org.mariadb.jdbc.plugin.tls.main.DefaultTlsSocketPlugin;

/**
 * Has MariaDB's driver talk through a {@link TimedSocket}, and so with the deadlines and the
 * certificates of HTTP. The driver makes its plugins by name, so they find it through the thread.
 */
public final class DriverSockets {
  private static final String TLS_TYPE = "SLUICE_DORIS";
  private static final ThreadLocal<TimedSocket> CURRENT = new ThreadLocal<>();

  private DriverSockets() {}

  static Connection connect(String url, Properties properties, TimedSocket line)
      throws SQLException {
    properties.put("socketFactory", Plain.class.getName());
    properties.put("tlsSocketType", TLS_TYPE);
    CURRENT.set(line);
    try {
      return requireNonNull(new Driver().connect(url, properties));
    } finally {
      CURRENT.remove();
    }
  }

  /** Gives the socket, which is connected already. */
  public static final class Plain extends WatchedSocket.Factory {
    @Override
    public Socket createSocket() {
      return requireNonNull(CURRENT.get()).socket;
    }
  }

  /** Lays TLS over it. */
  public static final class Tls extends DefaultTlsSocketPlugin {
    @Override
    public String type() {
      return TLS_TYPE;
    }

    @Override
    public SSLSocket createSocket(Socket socket, SSLSocketFactory unused) throws IOException {
      return requireNonNull(CURRENT.get()).secure();
    }
  }
}
