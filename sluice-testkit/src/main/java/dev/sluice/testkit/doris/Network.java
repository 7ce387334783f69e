package dev.sluice.testkit.doris;

import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The cluster's ports, and which of them a redirect names. */
final class Network implements AutoCloseable {
  private final Cluster cluster;
  private final Script script;
  private final RequestLog log;
  private final Account account;
  private final @Nullable SSLContext tls;
  private final String scheme;
  private final Port backend;
  private final List<Port> frontends = new CopyOnWriteArrayList<>();
  private final List<Port> queryPorts = new CopyOnWriteArrayList<>();
  private final Map<BackendRoute, Port> deadEnds = new ConcurrentHashMap<>();

  Network(
      Cluster cluster, Script script, RequestLog log, Account account, @Nullable SSLContext tls) {
    this.cluster = cluster;
    this.script = script;
    this.log = log;
    this.account = account;
    this.tls = tls;
    scheme = tls == null ? "http" : "https";
    backend = open(Listener.BACKEND, new Backend(cluster, script, log, account));
    addFrontend(Listener.FRONTEND);
  }

  synchronized URI addFrontend(Listener listener) {
    int number = frontends.size();
    Port port = open(listener, new Frontend(cluster, script, log, account, this, number));
    queryPorts.add(
        new Port("mysql", new MySqlService(listener, cluster, script, log, account, tls)::serve));
    frontends.add(port);
    return port.address();
  }

  URI firstFrontend() {
    return frontends.get(0).address();
  }

  Port frontend(int number) {
    return frontends.get(number);
  }

  Port queryPort(int number) {
    return queryPorts.get(number);
  }

  /** A frontend's HTTP port and its MySQL port. */
  List<Port> portsOf(URI address) {
    Port http = frontend(address);
    return List.of(http, queryPort(frontends.indexOf(http)));
  }

  private Port frontend(URI address) {
    return frontends.stream()
        .filter(port -> port.address().getPort() == address.getPort())
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(address + " is not a frontend"));
  }

  /** The master, unless that is the frontend with this number. */
  Optional<URI> masterOf(int number) {
    return frontends.stream().limit(number).filter(Port::running).findFirst().map(Port::address);
  }

  URI backend() {
    return backend.address();
  }

  Optional<URI> backend(BackendRoute route) {
    return switch (route) {
      case WORKING ->
          Optional.of(Objects.requireNonNullElse(cluster.settings.advertisedBackend, backend()));
      case REFUSING, SILENT ->
          Optional.of(deadEnds.computeIfAbsent(route, this::deadEnd).address());
      case NONE -> Optional.empty();
    };
  }

  private Port deadEnd(BackendRoute route) {
    Port port = new Port(scheme, Network::ignore);
    if (route == BackendRoute.REFUSING) {
      port.stop();
    }
    return port;
  }

  private static void ignore(Socket socket) {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Port open(Listener listener, Handler handler) {
    return new Port(scheme, new HttpService(listener, handler, cluster, script, log, tls)::serve);
  }

  @Override
  public void close() {
    frontends.forEach(Port::close);
    queryPorts.forEach(Port::close);
    backend.close();
    deadEnds.values().forEach(Port::close);
  }
}
