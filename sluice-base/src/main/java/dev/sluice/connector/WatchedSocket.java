package dev.sluice.connector;

import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A socket whose reads and writes have a {@link Deadline}. TLS may be laid over it. */
public final class WatchedSocket extends Socket {
  /** PostgreSQL's and MariaDB's drivers take the name of a {@link Factory} under this property. */
  public static final String FACTORY_PROPERTY = "socketFactory";

  private static final int LONGEST_WRITE = 64 << 10;

  /** A frozen server's machine goes on taking short writes for hours, so they show nothing. */
  private static final int SHORTEST_TELLING_WRITE = 1 << 10;

  private static final int BUFFER_BYTES = 64 << 10;

  /**
   * A server that streams may send each row by itself, and waking a reader for each costs both
   * sides more than the row. So after this many reads with no write, a read that finds nothing
   * pauses first.
   */
  private static final int READS_OF_A_STREAM = 64;

  private static final long GATHERING_NANOS = 1_000_000;

  // A driver makes its factory by name, so nothing can be passed to that but through the thread.
  private static final ThreadLocal<Deadline.Probe> PROBE =
      ThreadLocal.withInitial(() -> Deadline.Probe.NONE);

  private final Deadline.Probe probe;
  private final AtomicLong readsSinceWrite = new AtomicLong();
  private volatile @Nullable Deadline deadline;
  private @Nullable InputStream input;

  public WatchedSocket(Deadline.Probe probe) {
    this.probe = probe;
  }

  /** Has PostgreSQL's or MariaDB's driver connect through such a socket. */
  public static Connection open(
      Driver driver, String url, Properties properties, Deadline.Probe probe) throws SQLException {
    properties.put(FACTORY_PROPERTY, Factory.class.getName());
    PROBE.set(probe);
    try {
      return requireNonNull(driver.connect(url, properties));
    } finally {
      PROBE.remove();
    }
  }

  @Override
  public void connect(SocketAddress server, int timeout) throws IOException {
    Deadline started = new Deadline(server, probe, this::cut);
    deadline = started;
    try {
      started.await(
          () -> {
            super.connect(server, timeout);
            return this;
          });
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private void cut() {
    try {
      close();
    } catch (IOException e) {
      LoggerFactory.getLogger(WatchedSocket.class).debug("Could not cut a connection", e);
    }
  }

  @Override
  public InputStream getInputStream() throws IOException {
    if (input == null) {
      input =
          new BufferedInputStream(
              new Input(super.getInputStream(), requireNonNull(deadline)), BUFFER_BYTES);
    }
    return input;
  }

  @Override
  public OutputStream getOutputStream() throws IOException {
    return new Output(super.getOutputStream(), requireNonNull(deadline));
  }

  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // The socket's own method locks.
  public void close() throws IOException {
    try (Deadline ended = deadline) {
      super.close();
    }
  }

  private final class Input extends InputStream {
    private final InputStream in;
    private final Deadline deadline;

    Input(InputStream in, Deadline deadline) {
      this.in = in;
      this.deadline = deadline;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (readsSinceWrite.incrementAndGet() > READS_OF_A_STREAM && available() == 0) {
        LockSupport.parkNanos(GATHERING_NANOS);
      }
      try {
        int count = deadline.await(() -> in.read(bytes, offset, length));
        deadline.renew();
        return count;
      } catch (SocketTimeoutException e) {
        deadline.polled();
        throw e;
      }
    }

    @Override
    public int available() throws IOException {
      return deadline.await(in::available);
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }

  private final class Output extends OutputStream {
    private final OutputStream out;
    private final Deadline deadline;

    Output(OutputStream out, Deadline deadline) {
      this.out = out;
      this.deadline = deadline;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      readsSinceWrite.set(0);
      for (int done = 0; done < length; ) {
        int from = offset + done;
        int count = Math.min(length - done, LONGEST_WRITE);
        done +=
            deadline.await(
                () -> {
                  out.write(bytes, from, count);
                  return count;
                });
        if (count >= SHORTEST_TELLING_WRITE) {
          deadline.renew();
        }
      }
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }

  /** Drivers make it by its name. A subclass may give other sockets. */
  public static class Factory extends SocketFactory {
    @Override
    public Socket createSocket() {
      return new WatchedSocket(PROBE.get());
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
      return createSocket(InetAddress.getByName(host), port);
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
      return createSocket(host, port, null, 0);
    }

    @Override
    public Socket createSocket(String host, int port, @Nullable InetAddress local, int localPort)
        throws IOException {
      return createSocket(InetAddress.getByName(host), port, local, localPort);
    }

    @Override
    public Socket createSocket(
        InetAddress host, int port, @Nullable InetAddress local, int localPort) throws IOException {
      Socket socket = createSocket();
      socket.bind(new InetSocketAddress(local, localPort));
      socket.connect(new InetSocketAddress(host, port));
      return socket;
    }
  }
}
