package dev.sluice.internal.formats.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Knows the value that Debezium sends for a large one that an update left unchanged, in each
 * disguise: text, bytes, a UUID, an hstore, a geometry, and arrays of those or of numbers.
 */
public final class Placeholders {
  private static final byte[] WKB = JsonObject.quoted("wkb");

  /** Points that no data has, in well-known binary. */
  private static final List<byte[]> GEOMETRIES =
      List.of(
          point(true, -99999999, -99999999),
          point(false, -99999999, -99999999),
          point(true, 179.999999, 89.999999));

  private static final int MOST_SCALE = 38;

  private final byte[] bytes;
  private final String plain;
  private final byte[][] strings;
  private final JsonLimits limits;

  public Placeholders(String configured, JsonLimits limits) {
    this.bytes =
        configured.startsWith("hex:")
            ? HexFormat.of().parseHex(configured.substring(4))
            : configured.getBytes(UTF_8);
    this.plain = new String(bytes, UTF_8);
    this.limits = limits;
    this.strings =
        Stream.of(
                plain,
                Base64.getEncoder().encodeToString(bytes),
                Base64.getUrlEncoder().encodeToString(bytes),
                HexFormat.of().formatHex(bytes),
                UUID.nameUUIDFromBytes(bytes).toString(),
                Json.text(Map.of(plain, plain)))
            .distinct()
            .map(JsonObject::quoted)
            .toArray(byte[][]::new);
  }

  private static byte[] point(boolean withSrid, double x, double y) {
    ByteBuffer wkb =
        ByteBuffer.allocate(withSrid ? 25 : 21).order(ByteOrder.LITTLE_ENDIAN).put((byte) 1);
    if (withSrid) {
      wkb.putInt(0x20000001).putInt(4326);
    } else {
      wkb.putInt(1);
    }
    return JsonObject.quoted(
        Base64.getEncoder().encodeToString(wkb.putDouble(x).putDouble(y).array()));
  }

  /** Whether the value of a member is a placeholder. */
  public boolean matches(JsonObject row, int member) {
    byte[] text = row.text();
    int from = row.start(member);
    int to = row.end(member);
    return switch (text[from]) {
      case '"' -> isString(text, from, to);
      case '[' -> isArray(text, from, to);
      case '{' -> isObject(text, from);
      default -> false;
    };
  }

  private boolean isString(byte[] text, int from, int to) {
    for (byte[] string : strings) {
      if (string.length == to - from && Arrays.equals(text, from, to, string, 0, string.length)) {
        return true;
      }
    }
    return false;
  }

  private boolean isObject(byte[] text, int open) {
    JsonObject object = new JsonObject(limits);
    object.read(text, open);
    int wkb = object.find(WKB);
    if (object.size() == 1 && wkb < 0) {
      return plain.equals(object.name(0)) && plain.equals(object.string(0));
    }
    return GEOMETRIES.stream().anyMatch(geometry -> object.is(wkb, geometry));
  }

  private boolean isArray(byte[] text, int open, int end) {
    int first = JsonText.skipSpace(text, open + 1);
    if (text[first] == '"') {
      int firstEnd = JsonText.skipValue(text, first, 0);
      if (JsonText.skipSpace(text, firstEnd) == end - 1 && isString(text, first, firstEnd)) {
        return true;
      }
    }
    int[] count = {0};
    return end - open > 2 * bytes.length
        && JsonText.allElements(
            text,
            open,
            (from, to) -> count[0] < bytes.length && isNumber(text, from, to, bytes[count[0]++]))
        && count[0] == bytes.length;
  }

  /** Whether an element is this number, in any of the ways that a number is written. */
  private boolean isNumber(byte[] text, int from, int to, int expected) {
    if (to - from > 100) {
      return false;
    } else if (text[from] == '{') {
      JsonObject object = new JsonObject(limits);
      object.read(text, from);
      BigDecimal value = DecimalParser.isVariable(object) ? DecimalParser.ofVariable(object) : null;
      return value != null && value.compareTo(BigDecimal.valueOf(expected)) == 0;
    }
    int quotes = text[from] == '"' ? 1 : 0;
    String written = new String(text, from + quotes, to - from - 2 * quotes, UTF_8);
    String digits = Integer.toString(expected);
    if (written.startsWith(digits) && written.substring(digits.length()).matches("(\\.0+)?")) {
      return true;
    }
    BigDecimal unscaled = quotes == 0 ? null : DecimalParser.ofBase64(text, from, to, 0);
    return unscaled != null
        && IntStream.rangeClosed(0, MOST_SCALE)
            .anyMatch(
                scale ->
                    unscaled.movePointLeft(scale).compareTo(BigDecimal.valueOf(expected)) == 0);
  }
}
