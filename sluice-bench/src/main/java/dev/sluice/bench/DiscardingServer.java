package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.Bytes;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * As much of Doris as a delivery needs, on loopback: unique-key tables that all have the same
 * columns, labels and no SQL. It counts the lines of each body and keeps nothing, so as to take
 * little of the CPU.
 */
final class DiscardingServer implements Closeable {
  private static final long LINE_FEEDS = Bytes.repeat('\n');
  private static final int BLOCK_BYTES = 256 << 10;
  private static final ThreadLocal<ByteBuffer> BLOCKS =
      ThreadLocal.withInitial(
          () -> ByteBuffer.allocateDirect(BLOCK_BYTES + Long.BYTES).order(ByteOrder.nativeOrder()));

  private final ServerSocketChannel listener =
      ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<String> labels = ConcurrentHashMap.newKeySet();
  private final LongAdder rows = new LongAdder();
  private final LongAdder bytes = new LongAdder();
  private final LongAdder digest = new LongAdder();
  private final Columns table;
  private volatile Supplier<LineDigest> digests;

  /**
   * What has arrived.
   *
   * @param digest the sum of the bodies' {@link LineDigest}s, or 0 if lines are only counted
   */
  record Received(long rows, long bytes, long digest) {}

  private DiscardingServer(Columns table, Supplier<LineDigest> digests) throws IOException {
    this.table = table;
    this.digests = digests;
    threads.execute(this::accept);
  }

  static DiscardingServer counting() throws IOException {
    return new DiscardingServer(Reference.COLUMNS, () -> (block, size) -> 0);
  }

  /** Adds up the first column, which is cheap enough for runs that are timed against each other. */
  static DiscardingServer summing(Columns table) throws IOException {
    return new DiscardingServer(table, LineDigest.FirstNumbers::new);
  }

  /** Slower, for runs that are not timed. */
  static DiscardingServer hashing() throws IOException {
    return new DiscardingServer(Reference.COLUMNS, LineDigest.Checksums::new);
  }

  /** From now on, the digest has one more for each string that starts so. */
  void alsoCount(String mark) {
    Supplier<LineDigest> others = digests;
    digests = () -> new LineDigest.Marks(others.get(), mark);
  }

  String address() {
    return listener.socket().getInetAddress().getHostAddress()
        + ":"
        + listener.socket().getLocalPort();
  }

  /** What has arrived since the last call. */
  Received take() {
    return new Received(rows.sumThenReset(), bytes.sumThenReset(), digest.sumThenReset());
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept().socket();
        threads.execute(() -> serve(socket));
      }
    } catch (IOException closed) {
      threads.shutdown();
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(socket.getInputStream(), 1024);
      OutputStream out = socket.getOutputStream();
      String path = line(in).split(" ", 3)[1];
      Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      for (String line = line(in); !line.isEmpty(); line = line(in)) {
        String[] header = line.split(":", 2);
        headers.put(header[0], header[1].strip());
      }
      long length = Long.parseLong(headers.getOrDefault("Content-Length", "0"));
      String label = headers.get("label");
      if (!path.contains("/_stream_load")) {
        in.skipNBytes(length);
        reply(out, "200 OK", answer(path));
      } else if (label == null) {
        reply(out, "307 Temporary Redirect\r\nLocation: http://" + address() + path, Map.of());
      } else if (headers.containsKey("function_column.sequence_col")) {
        reply(
            out,
            "200 OK",
            Map.of("Status", "Fail", "Message", "There is no sequence column in the table"));
      } else if (labels.contains(label)) {
        reply(
            out,
            "200 OK",
            Map.of("Status", "Label Already Exists", "ExistingJobStatus", "FINISHED"));
      } else {
        out.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(UTF_8));
        long lines = discard(socket.getChannel(), length);
        labels.add(label);
        reply(
            out,
            "200 OK",
            Map.of(
                "Status",
                "Success",
                "Label",
                label,
                "NumberTotalRows",
                lines,
                "NumberLoadedRows",
                lines));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Map<String, Object> answer(String path) {
    if (path.endsWith("/_schema")) {
      return Map.of("code", 0, "data", Map.of("keysType", "UNIQUE_KEYS", "properties", columns()));
    } else if (path.endsWith("/be_version_info")) {
      return Map.of(
          "code", 0, "data", Map.of("beVersionInfo", Map.of("dorisBuildVersion", "doris-4.0.2")));
    } else if (path.contains("/get_load_state?label=")) {
      return Map.of(
          "code", 0, "data", labels.contains(path.split("=", 2)[1]) ? "VISIBLE" : "UNKNOWN");
    }
    return Map.of("code", 401, "msg", "Access denied");
  }

  private List<Map<String, String>> columns() {
    List<Map<String, String>> columns = new ArrayList<>();
    for (Map.Entry<String, String> column : table.types().entrySet()) {
      String name = column.getKey();
      String type =
          switch (column.getValue()) {
            case "int", "bigint" -> "BIGINT";
            case "decimal(12,2)" -> "DECIMAL64";
            case "date" -> "DATEV2";
            default -> "STRING";
          };
      String isKey = table.key().contains(name) ? "Yes" : "No";
      columns.add(
          Map.of(
              "name",
              name,
              "type",
              type,
              "precision",
              "12",
              "scale",
              "2",
              "is_key",
              isKey,
              "is_nullable",
              "Yes"));
    }
    return columns;
  }

  /** A body comes only after the {@code 100}, so none of it was read with the headers. */
  private long discard(SocketChannel in, long length) throws IOException {
    ByteBuffer block = BLOCKS.get();
    LineDigest body = digests.get();
    long lines = 0;
    for (long left = length; left > 0; ) {
      int size = in.read(block.clear().limit((int) Math.min(left, BLOCK_BYTES)));
      if (size < 0) {
        throw new EOFException("The body is short");
      }
      lines += countLines(block.clear(), size);
      digest.add(body.add(block, size));
      left -= size;
    }
    rows.add(lines);
    bytes.add(length);
    return lines;
  }

  private static int countLines(ByteBuffer block, int size) {
    block.putLong(size, 0);
    int lines = 0;
    for (int word = 0; word < (size + Long.BYTES - 1) / Long.BYTES; word++) {
      lines += Long.bitCount(Bytes.matches(block.getLong(word * Long.BYTES), LINE_FEEDS));
    }
    return lines;
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException("The request is short");
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  private static void reply(OutputStream out, String status, Map<String, Object> json)
      throws IOException {
    String body = Json.text(json);
    out.write(
        ("HTTP/1.1 "
                + status
                + "\r\nConnection: close\r\nContent-Length: "
                + body.length()
                + "\r\n\r\n"
                + body)
            .getBytes(UTF_8));
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
