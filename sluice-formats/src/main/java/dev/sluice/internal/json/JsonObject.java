package dev.sluice.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Utf8;
import dev.sluice.connector.Json;
import dev.sluice.internal.formats.bytes.DecodedText;
import dev.sluice.internal.io.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Where the members of one object lie in its text. It is used again for each object. */
public final class JsonObject {
  /** Each member takes four: the start and end of its name, and of its value. */
  private int[] bounds = new int[16];

  private final JsonLimits limits;
  private byte[][] nestedNames = new byte[0][];
  private Nested[] nested = new Nested[0];
  private byte[] text = new byte[0];
  private int size;

  /** Reads the object that starts here, and returns where it ends. */
  public interface Nested {
    int read(byte[] text, int at, int depth);
  }

  public JsonObject(JsonLimits limits) {
    this.limits = limits;
  }

  /** A name or a string as it is written, for {@link #find} and {@link #is}. */
  public static byte[] quoted(String name) {
    return Json.write(name);
  }

  /** Has a member that holds an object read on the way, which saves scanning it twice. */
  public void nest(byte[] name, Nested reader) {
    nestedNames = Arrays.copyOf(nestedNames, nested.length + 1);
    nestedNames[nested.length] = name;
    nested = Arrays.copyOf(nested, nested.length + 1);
    nested[nested.length - 1] = reader;
  }

  /**
   * Reads all of a buffer that {@link JsonText#load} filled, with so many levels around the rows.
   */
  public void readAll(Buffer buffer, int wrapping) {
    byte[] bytes = buffer.array();
    int start = JsonText.skipSpace(bytes, 0);
    if (bytes[start] == '[') {
      throw JsonText.bad(
          "this is an array, not a JSON object. Write one object on each line, as jq -c '.[]'"
              + " does");
    } else if (bytes[start] != '{') {
      throw JsonText.bad("this is not a JSON object. Write one object on each line, as jq -c does");
    } else if (!Utf8.isValid(bytes, 0, buffer.size())) {
      throw JsonText.bad("the text is not valid UTF-8. " + DecodedText.ENCODING_CURE);
    }
    int end = JsonText.skipSpace(bytes, read(bytes, start, limits.depth() + wrapping));
    if (end != buffer.size()) {
      throw JsonText.malformed(bytes, end);
    }
  }

  /**
   * Reads text that should be one object, where it lies. Returns false if it is anything else, or
   * past a limit; {@link #readAll} then says why. The text's UTF-8 is not checked.
   */
  public boolean tryRead(byte[] bytes, int from, int to) {
    byte after = bytes[to];
    bytes[to] = 0;
    try {
      return bytes[from] == '{' && read(bytes, from, limits.depth()) == to;
    } catch (SluiceException e) {
      return false;
    } finally {
      bytes[to] = after;
    }
  }

  /** Reads an object inside text that has been checked. */
  public void read(byte[] bytes, int open) {
    read(bytes, open, Integer.MAX_VALUE);
  }

  public int read(byte[] bytes, int open, int depth) {
    text = bytes;
    int used = 0;
    int at = JsonText.skipSpace(bytes, open + 1);
    while (bytes[at] != '}') {
      if (used == bounds.length) {
        bounds = Arrays.copyOf(bounds, 2 * used);
      }
      if (used >> 2 == limits.columns()) {
        throw limits.tooWide();
      }
      int nameEnd = JsonText.skipName(bytes, at);
      int value = JsonText.skipColon(bytes, nameEnd);
      int end =
          bytes[value] == '{'
              ? readNested(at, nameEnd, value, depth - 1)
              : JsonText.skipValue(bytes, value, depth - 1);
      bounds[used] = at;
      bounds[used + 1] = nameEnd;
      bounds[used + 2] = value;
      bounds[used + 3] = end;
      used += 4;
      at = JsonText.skipComma(bytes, end, '}');
    }
    size = used >> 2;
    return at + 1;
  }

  private int readNested(int name, int nameEnd, int value, int depth) {
    for (int i = 0; i < nested.length; i++) {
      if (holds(name, nameEnd, nestedNames[i])) {
        return nested[i].read(text, value, depth);
      }
    }
    return JsonText.skipValue(text, value, depth);
  }

  private boolean holds(int from, int to, byte[] expected) {
    int length = expected.length;
    if (to - from != length) {
      return false;
    } else if (length < Integer.BYTES || length > 2 * Long.BYTES) {
      return Arrays.equals(text, from, to, expected, 0, length);
    }
    // Two words, which may overlap, cover a usual name, and a call costs more than they do.
    return length < Long.BYTES
        ? Bytes.readInt(text, from) == Bytes.readInt(expected, 0)
            && Bytes.readInt(text, to - Integer.BYTES)
                == Bytes.readInt(expected, length - Integer.BYTES)
        : Bytes.readLong(text, from) == Bytes.readLong(expected, 0)
            && Bytes.readLong(text, to - Long.BYTES)
                == Bytes.readLong(expected, length - Long.BYTES);
  }

  public byte[] text() {
    return text;
  }

  public int size() {
    return size;
  }

  /** The member whose name is written so, or -1. */
  public int find(byte[] name) {
    for (int member = 0; member < size; member++) {
      if (isNamed(member, name)) {
        return member;
      }
    }
    return -1;
  }

  public boolean isNamed(int member, byte[] name) {
    return holds(bounds[4 * member], bounds[4 * member + 1], name);
  }

  public String name(int member) {
    return JsonText.string(text, bounds[4 * member], bounds[4 * member + 1]);
  }

  int nameStart(int member) {
    return bounds[4 * member];
  }

  int nameEnd(int member) {
    return bounds[4 * member + 1];
  }

  public byte[] writtenName(int member) {
    return Arrays.copyOfRange(text, bounds[4 * member], bounds[4 * member + 1]);
  }

  public int start(int member) {
    return bounds[4 * member + 2];
  }

  public int end(int member) {
    return bounds[4 * member + 3];
  }

  /** The first byte of the value, which tells its kind. A member of -1 counts as null. */
  public byte kind(int member) {
    return member < 0 ? (byte) 'n' : text[start(member)];
  }

  public boolean isNull(int member) {
    return kind(member) == 'n';
  }

  /** Whether the value is written so. */
  public boolean is(int member, byte[] value) {
    return member >= 0 && holds(start(member), end(member), value);
  }

  /** The value, if it is a string. */
  public @Nullable String string(int member) {
    return kind(member) == '"' ? JsonText.string(text, start(member), end(member)) : null;
  }

  public @Nullable String string(byte[] name) {
    return string(find(name));
  }

  public byte kind(byte[] name) {
    return kind(find(name));
  }

  /** The value as it is written, with any quotes. */
  public String written(int member) {
    return new String(text, start(member), end(member) - start(member), UTF_8);
  }

  /** Has the child read the member with this name, and returns whether that is an object. */
  public boolean readChild(byte[] name, JsonObject child) {
    int member = find(name);
    return member >= 0 && child.readIfObject(text, start(member));
  }

  /** Reads a value inside text that has been checked, and returns whether it is an object. */
  public boolean readIfObject(byte[] bytes, int at) {
    if (bytes[at] == '{') {
      read(bytes, at);
    }
    return bytes[at] == '{';
  }

  /**
   * Where each element of the member with this name starts. There are none unless it is an array.
   */
  public int[] elements(byte[] name) {
    IntStream.Builder starts = IntStream.builder();
    if (kind(name) == '[') {
      JsonText.allElements(
          text,
          start(find(name)),
          (from, to) -> {
            starts.add(from);
            return true;
          });
    }
    return starts.build().toArray();
  }

  /** The strings among those elements. */
  public List<String> strings(byte[] name) {
    return IntStream.of(elements(name))
        .filter(at -> text[at] == '"')
        .mapToObj(at -> JsonText.string(text, at, JsonText.skipValue(text, at, 0)))
        .toList();
  }

  public String show(int member) {
    return member < 0 ? "nothing" : JsonText.show(text, start(member), end(member));
  }
}
