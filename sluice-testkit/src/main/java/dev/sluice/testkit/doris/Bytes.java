package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Bytes held one to a char, so that a body can be split before it is known to be UTF-8. */
final class Bytes {
  private Bytes() {}

  static String of(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  static String decode(String bytes) throws BadRow {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.getBytes(ISO_8859_1))).toString();
    } catch (CharacterCodingException e) {
      throw new BadRow("the row is not valid UTF-8");
    }
  }

  /** Drops each escape character and keeps whatever follows it. */
  static String unescape(String text, int escape) {
    StringBuilder plain = new StringBuilder(text.length());
    boolean escaped = false;
    for (int i = 0; i < text.length(); i++) {
      escaped = !escaped && text.charAt(i) == escape;
      if (!escaped) {
        plain.append(text.charAt(i));
      }
    }
    return plain.toString();
  }
}
