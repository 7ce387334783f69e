package dev.sluice.doris.internal.client;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/**
 * The connection of one request, with a deadline for connecting and another for the request. A
 * timer closes it, which also ends a write to a server that has stopped reading.
 */
final class TimedSocket implements Closeable {

  final Socket socket = new Socket(Proxy.NO_PROXY);
  private final URI server;
  private final Connecting connecting;
  private final Future<?> stopWatch;
  private Duration allowed;
  private Future<?> deadline;
  private volatile boolean late;
  private volatile boolean stopped;
  private boolean connected;

  /** The time for connecting starts here. */
  TimedSocket(URI server, Connecting connecting) {
    this.server = server;
    this.connecting = connecting;
    this.allowed = connecting.connectTimeout();
    this.deadline = schedule();
    this.stopWatch = Deadline.every(Deadline.limit().dividedBy(8), this::cutIfStopping);
  }

  private Future<?> schedule() {
    return Deadline.every(
        allowed,
        () -> {
          late = true;
          cut();
        });
  }

  /** A process that has been told to end does not sit out a long request. */
  private void cutIfStopping() {
    if (Deadline.isHurried()) {
      stopped = true;
      cut();
    }
  }

  private void cut() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** With no time of its own, it has all of the time for connecting. */
  void connect(Duration time) throws IOException {
    InetSocketAddress address =
        new InetSocketAddress(DorisAddress.host(server), DorisAddress.port(server));
    if (!address.isUnresolved() && !connecting.mayReach(server, address.getAddress())) {
      throw new SluiceException(
          ErrorCode.INVALID_ARGUMENT,
          "%s is outside the private networks, and doris:// would send it the password and the rows in the clear. Start --to with doris+https:// for TLS, or with doris+http:// if the way there is safe."
              .formatted(server));
    }
    socket.setTcpNoDelay(true);
    socket.connect(address, Math.toIntExact(time.toMillis()));
  }

  /** Lays TLS over the socket, and checks the server's certificate and name. */
  SSLSocket secure() throws IOException {
    SSLContext context;
    try {
      context = connecting.tls() != null ? connecting.tls() : SSLContext.getDefault();
    } catch (NoSuchAlgorithmException e) {
      throw new SSLException(e);
    }
    SSLSocket secure =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(socket, DorisAddress.host(server), DorisAddress.port(server), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    return secure;
  }

  /** From here on the server may see the request, and the time for that runs. */
  void startRequest() {
    deadline.cancel(false);
    connected = true;
    allowed = connecting.requestTimeout();
    deadline = schedule();
  }

  /** Throws if the process is ending, so that nothing is tried again. */
  NoReply noReply(Exception failure) {
    if (stopped) {
      throw new SluiceException(
          ErrorCode.NETWORK_ERROR,
          "%s had not answered when Sluice was told to stop. Running again is safe."
              .formatted(server));
    }
    String reason =
        failure instanceof UnknownHostException
            ? "its name is not known"
            : connecting.credentials().scrub(String.valueOf(failure.getMessage()));
    return new NoReply(
        server,
        connected,
        late ? "no answer within " + allowed.toMillis() / 1000.0 + " s" : reason);
  }

  @Override
  public void close() throws IOException {
    deadline.cancel(false);
    stopWatch.cancel(false);
    socket.close();
  }
}
