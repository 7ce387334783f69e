package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One HTTP request whose head has been read. The body is read only on demand. */
final class Exchange {
  private static final int MAX_LINE_BYTES = 1 << 20;

  /** The part that the request log keeps, which must not hold on to the connection's buffers. */
  static final class Entry {
    private final Request head;
    private long bodyBytes;
    private String statement = "";
    private Fault fault = Fault.NONE;
    private String outcome = "";

    Entry(Request head) {
      this.head = head;
    }

    synchronized void read(long bytes) {
      bodyBytes += bytes;
    }

    synchronized void statement(String text) {
      statement = text;
    }

    synchronized void fault(Fault chosen) {
      fault = chosen;
    }

    synchronized void outcome(String summary) {
      outcome = summary;
    }

    synchronized Request snapshot() {
      return new Request(
          head.listener(),
          head.method(),
          head.path(),
          head.headers(),
          bodyBytes,
          head.label(),
          statement,
          fault,
          outcome);
    }
  }

  final Entry entry;
  private final Socket socket;
  private final InputStream in;
  private final String method;
  private final String target;
  private final Map<String, String> headers = new LinkedHashMap<>();
  private byte @Nullable [] body;

  /** Reads the next request's head, as UTF-8. */
  Exchange(Listener listener, Socket socket, InputStream in) throws IOException {
    this.socket = socket;
    this.in = in;
    String[] start = line(in).split(" ", -1);
    if (start.length != 3 || !start[2].startsWith("HTTP/1.")) {
      throw new IOException("Malformed request line");
    }
    method = start[0];
    target = start[1];
    for (String line = line(in); !line.isEmpty(); line = line(in)) {
      int colon = line.indexOf(':');
      if (colon < 1) {
        throw new IOException("Malformed header");
      }
      String value = line.substring(colon + 1).replaceAll("^[ \t]+|[ \t]+\\z", "");
      headers.putIfAbsent(line.substring(0, colon).toLowerCase(Locale.ROOT), value);
    }
    if (headers.containsKey("content-length") && !header("content-length").matches("\\d{1,18}")) {
      throw new IOException("Malformed Content-Length");
    }
    String label = headers.getOrDefault("label", parameter("label"));
    entry = new Entry(new Request(listener, method, target, headers, 0, label, "", Fault.NONE, ""));
  }

  String path() {
    int mark = target.indexOf('?');
    return mark < 0 ? target : target.substring(0, mark);
  }

  String query() {
    int mark = target.indexOf('?');
    return mark < 0 ? "" : target.substring(mark + 1);
  }

  /** Whether the method and path are these. A "*" stands for any one segment. */
  boolean is(String expectedMethod, String pattern) {
    String[] expected = pattern.split("/", -1);
    String[] actual = path().split("/", -1);
    boolean same = method.equals(expectedMethod) && expected.length == actual.length;
    for (int i = 0; same && i < actual.length; i++) {
      same = expected[i].equals("*") || expected[i].equals(actual[i]);
    }
    return same;
  }

  /** A decoded path segment, counted from the one after "/api". */
  String segment(int index) {
    return URLDecoder.decode(path().split("/", -1)[index + 2].replace("+", "%2B"), UTF_8);
  }

  String parameter(String name) {
    for (String pair : query().split("&", -1)) {
      if (pair.startsWith(name + "=")) {
        return URLDecoder.decode(pair.substring(name.length() + 1), UTF_8);
      }
    }
    return "";
  }

  Map<String, String> headers() {
    return headers;
  }

  String header(String name) {
    return headers.getOrDefault(name, "");
  }

  long contentLength() {
    return Long.parseLong(headers.getOrDefault("content-length", "-1"));
  }

  boolean chunked() {
    return header("transfer-encoding").equalsIgnoreCase("chunked");
  }

  boolean expectsContinue() {
    return header("expect").equalsIgnoreCase("100-continue");
  }

  boolean hasUnreadBody() {
    return body == null && (chunked() || contentLength() > 0);
  }

  void sendContinue() throws IOException {
    send("HTTP/1.1 100 Continue\r\n\r\n".getBytes(UTF_8));
  }

  /** Sends {@code 100} if the client waits for it. An empty body needs no invitation. */
  void inviteBody() throws IOException {
    if (expectsContinue() && hasUnreadBody()) {
      sendContinue();
    }
  }

  void send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  byte[] body() throws IOException {
    if (body == null) {
      inviteBody();
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      if (chunked()) {
        for (long size = chunkSize(); size > 0; size = chunkSize()) {
          copy(size, out);
          line(in);
        }
        line(in);
      } else {
        copy(contentLength(), out);
      }
      body = out.toByteArray();
    }
    return body;
  }

  void skipHalfOfBody() throws IOException {
    inviteBody();
    copy(contentLength() / 2, OutputStream.nullOutputStream());
  }

  /** Whether a byte arrives within the time, or at all when the time is zero. Counts it. */
  boolean receivesBytes(Duration time) throws IOException {
    socket.setSoTimeout((int) time.toMillis());
    try {
      int count = Math.max(0, in.read(new byte[8192]));
      entry.read(count);
      return count > 0;
    } catch (SocketTimeoutException e) {
      return false;
    } finally {
      socket.setSoTimeout(0);
    }
  }

  /** Reads until the client closes the connection. */
  void drain() throws IOException {
    boolean open = true;
    while (open) {
      open = receivesBytes(Duration.ZERO);
    }
  }

  private long chunkSize() throws IOException {
    try {
      return Long.parseLong(line(in).split(";", -1)[0].trim(), 16);
    } catch (NumberFormatException e) {
      throw new IOException("Malformed chunk size", e);
    }
  }

  private void copy(long length, OutputStream out) throws IOException {
    byte[] buffer = new byte[8192];
    for (long left = length; left > 0; ) {
      int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
      if (count < 0) {
        throw new EOFException("The body ended early");
      }
      out.write(buffer, 0, count);
      entry.read(count);
      left -= count;
    }
  }

  private static String line(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0 || line.size() > MAX_LINE_BYTES) {
        throw new EOFException("The line has no end");
      }
      line.write(next);
    }
    String text = line.toString(UTF_8);
    return text.endsWith("\r") ? text.substring(0, text.length() - 1) : text;
  }
}
