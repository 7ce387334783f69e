package dev.sluice.doris.internal.client;

import java.io.IOException;
import java.net.URI;

/** No reply came. It has no cause, since a parser's message could quote a redirect. */
final class NoReply extends IOException {
  private static final long serialVersionUID = 1L;

  final URI server;

  /** If not, the server cannot have seen the request. */
  final boolean connected;

  NoReply(URI server, boolean connected, String reason) {
    super(reason);
    this.server = server;
    this.connected = connected;
  }
}
