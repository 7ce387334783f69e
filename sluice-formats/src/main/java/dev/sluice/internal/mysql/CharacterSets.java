package dev.sluice.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Those of MySQL's character sets that Java reads as the server does. */
public final class CharacterSets {
  private static final Set<String> UTF_8_NAMES = Set.of("", "utf8", "utf8mb3", "utf8mb4");
  private static final Map<String, String> ONE_BYTE =
      Map.of(
          "ascii",
          "US-ASCII",
          "latin1",
          "windows-1252",
          "latin2",
          "ISO-8859-2",
          "latin5",
          "ISO-8859-9",
          "cp1250",
          "windows-1250",
          "cp1251",
          "windows-1251",
          "cp1257",
          "windows-1257",
          "koi8r",
          "KOI8-R",
          "cp850",
          "IBM850",
          "cp852",
          "IBM852");
  private static final Map<String, Charset> WIDE =
      Map.of(
          "ucs2",
          StandardCharsets.UTF_16BE,
          "utf16",
          StandardCharsets.UTF_16BE,
          "utf16le",
          StandardCharsets.UTF_16LE);

  /** A byte of their characters may be a backslash or a backtick. */
  private static final Set<String> UNSAFE_TO_SCAN =
      Set.of("big5", "cp932", "gb18030", "gbk", "sjis");

  private static final char NONE = '\uFFFD';
  private static final Map<String, String> TABLES = new ConcurrentHashMap<>();

  private CharacterSets() {}

  /** One that is not stated is taken to be. */
  public static boolean isUtf8(String charset) {
    return UTF_8_NAMES.contains(charset);
  }

  public static boolean isUnicode(String charset) {
    return isUtf8(charset) || WIDE.containsKey(charset) || charset.equals("utf32");
  }

  /** Whether ASCII is other bytes in it. */
  public static boolean isWide(String charset) {
    return WIDE.containsKey(charset) || charset.equals("utf32") || charset.equals("swe7");
  }

  public static boolean isUnsafeToScan(String charset) {
    return UNSAFE_TO_SCAN.contains(charset);
  }

  /** Null if the bytes are no text in it, or it is not known. */
  public static @Nullable String decode(String charset, byte[] bytes, int from, int to) {
    if (ONE_BYTE.containsKey(charset)) {
      String table = table(charset);
      char[] text = new char[to - from];
      for (int at = from; at < to; at++) {
        text[at - from] = table.charAt(bytes[at] & 0xFF);
      }
      String decoded = new String(text);
      return decoded.indexOf(NONE) < 0 ? decoded : null;
    } else if (charset.equals("utf32")) {
      return fromUtf32(ByteBuffer.wrap(bytes, from, to - from));
    }
    Charset known = isUtf8(charset) ? UTF_8 : WIDE.get(charset);
    if (known == null) {
      return null;
    }
    try {
      String text = new String(bytes, from, to - from, known);
      return text.indexOf(NONE) < 0
          ? text
          : known.newDecoder().decode(ByteBuffer.wrap(bytes, from, to - from)).toString();
    } catch (CharacterCodingException e) {
      return null;
    }
  }

  /** Java's decoder would drop a first character that is a byte order mark, and take surrogates. */
  private static @Nullable String fromUtf32(ByteBuffer rest) {
    StringBuilder text = new StringBuilder();
    while (rest.remaining() >= Integer.BYTES) {
      int code = rest.getInt();
      if (!Character.isValidCodePoint(code) || Character.getType(code) == Character.SURROGATE) {
        return null;
      }
      text.appendCodePoint(code);
    }
    return rest.hasRemaining() ? null : text.toString();
  }

  /** Whether the set is known to lack one of the text's characters. */
  public static boolean lacks(String charset, String text) {
    if (ONE_BYTE.containsKey(charset)) {
      String table = table(charset);
      return text.chars().anyMatch(c -> c == NONE || table.indexOf(c) < 0);
    }
    return (charset.equals("utf8") || charset.equals("utf8mb3") || charset.equals("ucs2"))
        && text.codePoints().anyMatch(Character::isSupplementaryCodePoint);
  }

  private static String table(String charset) {
    return TABLES.computeIfAbsent(
        charset,
        name -> {
          char[] table = new char[256];
          for (int code = 0; code < table.length; code++) {
            char found =
                new String(new byte[] {(byte) code}, Charset.forName(ONE_BYTE.get(name))).charAt(0);
            // MySQL's latin1 gives the five spare bytes of Windows-1252 their own numbers.
            table[code] = found == NONE && name.equals("latin1") ? (char) code : found;
          }
          return new String(table);
        });
  }
}
