package dev.sluice.testkit.doris;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Takes the requests of a connection through the log, the hooks and a handler. */
record HttpService(
    Listener listener,
    Handler handler,
    Cluster cluster,
    Script script,
    RequestLog log,
    @Nullable SSLContext tls) {

  void serve(Socket plain) {
    try {
      plain.setTcpNoDelay(true);
      Socket socket = tls == null ? plain : tls.getSocketFactory().createSocket(plain, null, false);
      InputStream in = new BufferedInputStream(socket.getInputStream());
      boolean open = true;
      while (open) {
        open = answer(new Exchange(listener, socket, in), plain);
      }
    } catch (IOException | InterruptedException e) {
      // The client has gone or the server is stopping. Either way the connection is over.
    } catch (RuntimeException e) {
      log.violation("the double could not handle a request: " + e);
    }
  }

  /** Returns whether the connection can carry another request. */
  private boolean answer(Exchange exchange, Socket plain) throws IOException, InterruptedException {
    log.add(exchange.entry::snapshot);
    boolean bodyForbidden =
        listener != Listener.BACKEND
            && exchange.entry.snapshot().isLoad()
            && exchange.hasUnreadBody();
    if (!bodyForbidden) {
      return deliver(exchange, decide(exchange), plain);
    }
    log.watched.enter();
    try {
      Reply reply = decide(exchange);
      deliver(exchange, reply, plain);
      if (reply.action() == Reply.Action.SEND) {
        plain.shutdownOutput();
        exchange.drain();
      }
      return false;
    } finally {
      long bytes = exchange.entry.snapshot().bodyBytes();
      if (bytes > 0) {
        log.violation(bytes + " body bytes reached a frontend: " + exchange.path());
      }
      log.watched.leave();
    }
  }

  private Reply decide(Exchange exchange) throws IOException, InterruptedException {
    Reply reply = Reply.none(Reply.Action.DROP);
    log.handling.enter();
    try {
      if (listener != Listener.BACKEND && SqlEndpoint.accepts(exchange)) {
        exchange.entry.statement(SqlEndpoint.statement(exchange));
      }
      if (!survives(script.beforeRequest, exchange.entry)) {
        return reply;
      }
      synchronized (cluster) {
        cluster.pending.requestArrived();
      }
      Reply handled = handler.handle(exchange);
      exchange.entry.outcome(handled.outcome());
      if (survives(script.beforeReply, exchange.entry)) {
        reply = handled;
      }
      return reply;
    } finally {
      exchange.entry.outcome(reply.outcome());
      log.handling.leave();
    }
  }

  private static boolean deliver(Exchange exchange, Reply reply, Socket plain) throws IOException {
    boolean close =
        exchange.hasUnreadBody() || exchange.header("connection").equalsIgnoreCase("close");
    switch (reply.action()) {
      case SEND -> exchange.send(reply.bytes(close));
      case RESET -> plain.setSoLinger(true, 0);
      case HANG -> exchange.drain();
      case DROP -> plain.close();
    }
    return reply.action() == Reply.Action.SEND && !close;
  }

  static boolean survives(Consumer<Request> hook, Exchange.Entry entry) {
    try {
      hook.accept(entry.snapshot());
      return true;
    } catch (RuntimeException e) {
      return false;
    }
  }
}
