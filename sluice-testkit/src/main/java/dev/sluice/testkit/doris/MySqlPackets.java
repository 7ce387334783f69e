package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.List;

/** The server's side of the MySQL protocol, as far as text queries need it. */
final class MySqlPackets {
  private static final int LONGEST_PACKET = 0xFFFFFF;
  private static final int AUTOCOMMIT = 2;
  private static final int UTF8_CHARSET = 33;
  private static final int VAR_STRING = 0xFD;
  private static final int NULL = 0xFB;

  private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
  private Socket socket;
  private int sequence;

  /** The content of one packet. */
  static final class Payload {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    Payload number(long value, int bytes) {
      for (int i = 0; i < bytes; i++) {
        out.write((int) (value >>> (8 * i)));
      }
      return this;
    }

    Payload text(String text) {
      out.writeBytes(text.getBytes(UTF_8));
      return this;
    }

    private Payload length(int length) {
      return length < NULL ? number(length, 1) : number(0xFE, 1).number(length, Long.BYTES);
    }

    private Payload counted(String text) {
      return length(text.getBytes(UTF_8).length).text(text);
    }
  }

  MySqlPackets(Socket socket) {
    this.socket = socket;
  }

  /** Goes on over TLS. */
  void continueOn(Socket secure) {
    socket = secure;
  }

  byte[] read() throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    int header = Integer.reverseBytes(in.readInt());
    sequence = (header >>> 24) + 1;
    byte[] payload = new byte[header & LONGEST_PACKET];
    in.readFully(payload);
    return payload;
  }

  void send(Payload payload) throws IOException {
    add(payload);
    unsent.writeTo(socket.getOutputStream());
    unsent.reset();
  }

  private void add(Payload payload) throws IOException {
    byte[] bytes = payload.out.toByteArray();
    for (int at = 0; at <= bytes.length; at += LONGEST_PACKET) {
      int length = Math.min(LONGEST_PACKET, bytes.length - at);
      new Payload().number(length, 3).number(sequence++, 1).out.writeTo(unsent);
      unsent.write(bytes, at, length);
    }
  }

  void sendError(int code, String state, String message) throws IOException {
    send(new Payload().number(0xFF, 1).number(code, 2).text("#" + state + message));
  }

  /** Every column is sent as text. */
  void sendResult(Result result) throws IOException {
    if (result.names().isEmpty()) {
      send(new Payload().number(0, 3).number(AUTOCOMMIT, 2).number(0, 2));
      return;
    }
    add(new Payload().length(result.names().size()));
    for (String name : result.names()) {
      Payload column = new Payload();
      List.of("def", "", "", "", name, name).forEach(column::counted);
      add(column.length(12).number(UTF8_CHARSET, 2).number(255, 4).number(VAR_STRING, 6));
    }
    add(end());
    for (List<Object> values : result.rows()) {
      Payload row = new Payload();
      for (Object value : values) {
        if (value == null) {
          row.number(NULL, 1);
        } else {
          row.counted(value.toString());
        }
      }
      add(row);
    }
    send(end());
  }

  private static Payload end() {
    return new Payload().number(0xFE, 1).number(0, 2).number(AUTOCOMMIT, 2);
  }
}
