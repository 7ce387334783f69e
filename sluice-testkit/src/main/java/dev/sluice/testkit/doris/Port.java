package dev.sluice.testkit.doris;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loopback port that serves each connection on a thread of its own. */
final class Port implements AutoCloseable {
  private static final int BACKLOG = 256;

  private final Consumer<Socket> server;
  private final URI address;
  private final Map<Socket, Thread> connections = new ConcurrentHashMap<>();
  private ServerSocket listening;
  private Thread acceptor;
  private @Nullable Socket reservation;

  Port(String scheme, Consumer<Socket> server) {
    this.server = server;
    listening = listen(0);
    String host = listening.getInetAddress().getHostAddress();
    address = URI.create(scheme + "://" + host + ":" + listening.getLocalPort());
    acceptor = startAccepting(listening);
  }

  URI address() {
    return address;
  }

  synchronized boolean running() {
    return !listening.isClosed();
  }

  /** Refuses connections, and keeps the number from being handed to another server. */
  synchronized void stop() {
    if (running()) {
      close();
      reservation = new Socket();
      try {
        reservation.setReuseAddress(true);
        reservation.bind(loopback(address.getPort()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  synchronized void restart() {
    if (!running()) {
      close();
      listening = listen(address.getPort());
      acceptor = startAccepting(listening);
    }
  }

  @Override
  public synchronized void close() {
    try {
      if (reservation != null) {
        reservation.close();
      }
      listening.close();
      // The port stays open until the blocked accept has returned.
      acceptor.join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      connections.forEach(
          (socket, thread) -> {
            cut(socket);
            if (!thread.equals(Thread.currentThread())) {
              thread.interrupt();
            }
          });
    }
  }

  private Thread startAccepting(ServerSocket source) {
    Thread thread = daemon(() -> accept(source));
    thread.start();
    return thread;
  }

  private void accept(ServerSocket source) {
    try {
      while (true) {
        Socket socket = source.accept();
        Thread thread = daemon(() -> serve(socket));
        connections.put(socket, thread);
        thread.start();
      }
    } catch (IOException e) {
      if (!source.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private void serve(Socket socket) {
    try {
      server.accept(socket);
    } finally {
      cut(socket);
      connections.remove(socket);
    }
  }

  private static void cut(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "doris-double");
    thread.setDaemon(true);
    return thread;
  }

  private static ServerSocket listen(int port) {
    try {
      ServerSocket socket = new ServerSocket();
      socket.setReuseAddress(true);
      socket.bind(loopback(port), BACKLOG);
      return socket;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }
}
