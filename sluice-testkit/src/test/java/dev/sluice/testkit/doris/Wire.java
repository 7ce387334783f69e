package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An HTTP connection that a test drives step by step. */
final class Wire implements AutoCloseable {
  record Response(int status, Map<String, String> headers, String body) {
    JsonNode json() throws IOException {
      return Json.MAPPER.readTree(body);
    }

    String text(String key) throws IOException {
      return json().path(key).asText();
    }
  }

  final Socket socket;
  private final InputStream in;

  Wire(URI server) throws IOException {
    this(new Socket(server.getHost(), server.getPort()));
  }

  Wire(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(10_000);
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** Of two headers with one name the later wins. A name without a value removes the header. */
  Wire head(String request, List<String> headers) throws IOException {
    Map<String, String> lines = new LinkedHashMap<>();
    lines.put("Host", "Host: doris:8030");
    lines.put(
        "Authorization",
        "Authorization: Basic " + Base64.getEncoder().encodeToString("ann:p@ss".getBytes(UTF_8)));
    headers.forEach(header -> lines.put(header.split(":")[0], header));
    lines.values().removeIf(header -> !header.contains(":"));
    return send(
        (request + " HTTP/1.1\r\n" + String.join("\r\n", lines.values()) + "\r\n\r\n")
            .getBytes(UTF_8));
  }

  Wire send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  Response read() throws IOException {
    int status = Integer.parseInt(line().split(" ")[1]);
    Map<String, String> headers = new HashMap<>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      headers.put(line.split(": ", 2)[0], line.split(": ", 2)[1]);
    }
    int length = Integer.parseInt(headers.getOrDefault("Content-Length", "0"));
    return new Response(status, headers, new String(in.readNBytes(length), UTF_8));
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
