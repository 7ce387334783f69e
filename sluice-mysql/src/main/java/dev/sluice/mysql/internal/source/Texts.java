package dev.sluice.mysql.internal.source;

import dev.sluice.internal.mysql.CharacterSets;
import dev.sluice.mysql.internal.SqlText;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes text. Java's tables for older character sets differ from the server's in places, so the
 * server is asked: once for each byte, or for each value where a character may take several.
 * Thread-safe.
 */
final class Texts {
  private static final char NONE = '\uFFFF';
  private static final HexFormat HEX = HexFormat.of();

  private final Queries session;

  /** By character set, the character of each byte. Empty if characters may take several. */
  private final Map<String, String> tables = new HashMap<>();

  Texts(Queries session) {
    this.session = session;
  }

  /** Null if the bytes are no characters of the set. */
  @Nullable String decode(String charset, byte[] bytes) throws SQLException {
    return CharacterSets.isUnicode(charset)
        ? CharacterSets.decode(charset, bytes, 0, bytes.length)
        : fromOlder(charset, bytes);
  }

  private @Nullable String fromOlder(String charset, byte[] bytes) throws SQLException {
    String table = table(charset);
    char[] text = new char[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      if (table.isEmpty() && bytes[i] < 0) {
        return ask(charset, bytes);
      }
      text[i] = table.isEmpty() ? (char) bytes[i] : table.charAt(bytes[i] & 0xFF);
      if (text[i] == NONE) {
        return null;
      }
    }
    return new String(text);
  }

  private synchronized String table(String charset) throws SQLException {
    if (!tables.containsKey(charset)) {
      boolean single =
          session
              .rows(
                  "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME ="
                      + " ?",
                  charset)
              .get(0)
              .text(0)
              .equals("1");
      StringBuilder table = new StringBuilder();
      for (int code = 0; single && code < 256; code++) {
        String character = ask(charset, new byte[] {(byte) code});
        table.append(character == null || character.length() != 1 ? NONE : character.charAt(0));
      }
      tables.put(charset, table.toString());
    }
    return tables.get(charset);
  }

  /**
   * The server gives a question mark for what it cannot convert. No longer character has that byte.
   */
  private @Nullable String ask(String charset, byte[] bytes) throws SQLException {
    String text =
        session
            .rows(
                "SELECT CONVERT(CONVERT(x'%s' USING %s) USING utf8mb4)"
                    .formatted(HEX.formatHex(bytes), SqlText.name(charset)))
            .get(0)
            .values()
            .get(0);
    long marks = IntStream.range(0, bytes.length).filter(i -> bytes[i] == '?').count();
    return text == null || text.isEmpty() || text.chars().filter(c -> c == '?').count() != marks
        ? null
        : text;
  }

  /** One of MariaDB's network addresses, as the server prints it. */
  String address(String type, byte[] bytes) throws SQLException {
    return session
        .rows("SELECT CONCAT(CAST(x'%s' AS %s))".formatted(HEX.formatHex(bytes), type))
        .get(0)
        .text(0);
  }
}
