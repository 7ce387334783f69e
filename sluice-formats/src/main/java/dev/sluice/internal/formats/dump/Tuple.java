package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.io.Bytes;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.StringJoiner;

/** The values of one row, each a kind, a length and its bytes. For one thread. */
final class Tuple {
  /** The bytes before each value. */
  static final int HEAD = 1 + Integer.BYTES;

  private static final Literal[] KINDS = Literal.values();

  private byte[] data = new byte[0];
  private int[] heads = new int[16];
  private int size;
  private int readable;
  private int bytes;

  /** Leaves room for the head of a value, and returns where it starts. */
  static int beginValue(Buffer out) {
    int head = out.size();
    out.add(0);
    out.addInt(0);
    return head;
  }

  /** Fills in the head that starts here, for the value that the buffer ends with. */
  static void endValue(Buffer out, int head, Literal kind) {
    writeHead(out.array(), head, out.size(), kind);
  }

  @SuppressWarnings("EnumOrdinal") // Never stored.
  static void writeHead(byte[] data, int head, int end, Literal kind) {
    data[head] = (byte) kind.ordinal();
    Bytes.writeInt(data, head + 1, end - head - HEAD);
  }

  /** Values past the most are counted, and cannot be read. */
  void view(byte[] padded, int from, int to, int most) {
    data = padded;
    readable = most;
    size = 0;
    for (int at = from; at < to; at += HEAD + Bytes.readInt(padded, at + 1), size++) {
      if (size < most) {
        heads = size < heads.length ? heads : Arrays.copyOf(heads, 2 * size);
        heads[size] = at;
      }
    }
    bytes = to - from;
  }

  int size() {
    return size;
  }

  /** Whether it has so many values, and all can be read. */
  boolean isWhole(int values) {
    return size == values && size <= readable;
  }

  int bytes() {
    return bytes;
  }

  byte[] data() {
    return data;
  }

  Literal kind(int value) {
    return KINDS[data[heads[value]]];
  }

  int from(int value) {
    return heads[value] + HEAD;
  }

  int to(int value) {
    return from(value) + Bytes.readInt(data, heads[value] + 1);
  }

  /** The start of a value, for a message. */
  String shown(int value, int mostBytes) {
    int length = Math.min(to(value) - from(value), mostBytes);
    return switch (kind(value)) {
      case NULL, DEFAULT -> kind(value).name();
      case BYTES, DIGITS ->
          "0x"
              + HexFormat.of()
                  .formatHex(data, from(value), from(value) + Math.min(length, mostBytes / 2));
      default -> new String(data, from(value), length, UTF_8);
    };
  }

  /** The row as SQL, cut to about this many bytes. */
  String text(int mostBytes, int mostValues) {
    StringJoiner text = new StringJoiner(",", "(", ")");
    for (int value = 0; value < Math.min(size, mostValues) && text.length() < mostBytes; value++) {
      String shown = shown(value, mostBytes - text.length());
      boolean quoted = kind(value) == Literal.STRING || kind(value) == Literal.UNICODE;
      text.add(quoted ? "'" + shown.replace("\\", "\\\\").replace("'", "''") + "'" : shown);
    }
    return text.toString();
  }
}
