package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.Socket;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A frontend's MySQL port. Each statement goes through the log and the hooks as a request. */
record MySqlService(
    Listener listener,
    Cluster cluster,
    Script script,
    RequestLog log,
    Account account,
    @Nullable SSLContext tls) {
  private static final String CHALLENGE = "0123456789abcdefghij";
  private static final int PROTOCOL_41 = 1 << 9;
  private static final int SSL = 1 << 11;
  private static final int SECURE_CONNECTION = 1 << 15;
  private static final int PLUGIN_AUTH = 1 << 19;
  private static final int QUERY = 3;
  private static final int SWITCH_LOGIN = 0xFE;

  /** What comes before the user's name in a login. A request for TLS is only that. */
  private static final int LOGIN_HEAD = 32;

  void serve(Socket socket) {
    try {
      socket.setTcpNoDelay(true);
      MySqlPackets packets = new MySqlPackets(socket);
      boolean open = logIn(packets, socket);
      while (open) {
        byte[] command = packets.read();
        open =
            command[0] == QUERY
                && answer(packets, new String(command, 1, command.length - 1, UTF_8));
      }
    } catch (IOException e) {
      // The client has gone or the server is stopping. Either way the connection is over.
    } catch (NoSuchAlgorithmException | RuntimeException e) {
      log.violation("the double could not handle a MySQL client: " + e);
    }
  }

  private boolean logIn(MySqlPackets packets, Socket socket)
      throws IOException, NoSuchAlgorithmException {
    SSLContext offered = cluster.settings.queryPortTls ? tls : null;
    int capabilities = PROTOCOL_41 | SECURE_CONNECTION | PLUGIN_AUTH | (offered == null ? 0 : SSL);
    packets.send(
        new MySqlPackets.Payload()
            .number(10, 1)
            .text("5.7.99\0")
            .number(1, 4)
            .text(CHALLENGE.substring(0, 8) + "\0")
            .number(capabilities, 2)
            .number(33, 1)
            .number(0, 2)
            .number(capabilities >>> 16, 2)
            .number(CHALLENGE.length() + 1, 1)
            .text("\0".repeat(10) + CHALLENGE.substring(8) + "\0mysql_native_password\0"));
    byte[] login = packets.read();
    if (offered != null && login.length == LOGIN_HEAD) {
      packets.continueOn(offered.getSocketFactory().createSocket(socket, null, false));
      login = packets.read();
    } else if (tls != null) {
      log.violation("a MySQL login in the clear, to a cluster that has TLS");
    }
    if (cluster.settings.queryPortOwner == QueryPortOwner.PASSWORD_PROMPT) {
      packets.send(new MySqlPackets.Payload().number(SWITCH_LOGIN, 1).text("dialog\0\5Password: "));
      if (new String(packets.read(), UTF_8).contains(account.password())) {
        log.violation("the password itself was sent to a server that is not Doris");
      }
      return false;
    }
    int end = new String(login, ISO_8859_1).indexOf(0, LOGIN_HEAD);
    String user = new String(login, LOGIN_HEAD, end - LOGIN_HEAD, UTF_8);
    byte[] proof = Arrays.copyOfRange(login, end + 2, end + 2 + login[end + 1]);
    if (!user.equals(account.user()) || !Arrays.equals(proof, expectedProof())) {
      packets.sendError(1045, "28000", "Access denied for user '" + user + "@127.0.0.1'");
      return false;
    }
    packets.sendResult(Result.DONE);
    return true;
  }

  private byte[] expectedProof() throws NoSuchAlgorithmException {
    if (account.password().isEmpty()) {
      return new byte[0];
    }
    MessageDigest sha1 = MessageDigest.getInstance("SHA-1");
    byte[] once = sha1.digest(account.password().getBytes(UTF_8));
    byte[] twice = sha1.digest(once);
    sha1.update(CHALLENGE.getBytes(UTF_8));
    byte[] proof = sha1.digest(twice);
    for (int i = 0; i < proof.length; i++) {
      proof[i] ^= once[i];
    }
    return proof;
  }

  /** Returns whether the connection can carry another statement. */
  private boolean answer(MySqlPackets packets, String statement) throws IOException {
    if (statement.matches("(?i)set (autocommit=1,)?NAMES utf8mb4")) {
      packets.sendResult(Result.DONE);
      return true;
    } else if (cluster.settings.queryPortOwner == QueryPortOwner.OTHER_DATABASE) {
      if (!statement.equals("SELECT @@version_comment")) {
        log.violation("a statement was sent to a server that is not Doris: " + statement);
      }
      packets.sendResult(
          Result.ofText(List.of("@@version_comment"), List.of(List.of("MySQL Community Server"))));
      return true;
    }
    Exchange.Entry entry =
        new Exchange.Entry(
            new Request(listener, Request.MYSQL, "", Map.of(), 0, "", "", Fault.NONE, ""));
    entry.statement(statement);
    log.add(entry::snapshot);
    Result result = Result.DONE;
    DorisException refusal = null;
    log.handling.enter();
    try {
      if (!HttpService.survives(script.beforeRequest, entry)) {
        return false;
      }
      synchronized (cluster) {
        cluster.pending.requestArrived();
      }
      try {
        result = Statements.run(cluster, statement, "", cluster.settings.sqlAccess, listener);
      } catch (DorisException e) {
        log.refused(e);
        refusal = e;
      }
      entry.outcome(refusal == null ? "code 0" : "code 1");
      if (script.dropsReplyTo(statement) || !HttpService.survives(script.beforeReply, entry)) {
        return false;
      }
    } finally {
      log.handling.leave();
    }
    if (refusal == null) {
      packets.sendResult(result);
    } else {
      packets.sendError(1105, "HY000", refusal.detail());
    }
    return true;
  }
}
