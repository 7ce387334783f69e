package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Workers;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.regex.Pattern;

/** Tells UTF-8 from Windows-1252, and from what is neither. */
final class EncodingGuess {
  static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  private static final int STEP = 64 << 10;

  /**
   * Five bytes mean nothing in it, and few of its signs stand inside a word. In other scripts whole
   * words are beyond ASCII.
   */
  private static final Pattern NOT_WESTERN =
      Pattern.compile(
          "[\\x81\\x8D\\x8F\\x90\\x9D]|[\\x80-\\xFF]{4}|[A-Za-z][\\x82-\\x84\\x86-\\x89\\xA1-\\xA6\\xA8\\xAC\\xAF\\xB3\\xB6\\xB8\\xB9\\xBC-\\xBF][a-z]|(?<![A-Za-z\\x80-\\xFF])[\\x81-\\xFF][\\xA1-\\xFF]{1,2}(?!["
              + " A-Za-z0-9\\x80-\\xFF])");

  private static final Pattern UTF_8_CHARACTER =
      Pattern.compile(
          "[\\xC2-\\xD7][\\x80-\\xBF]|[\\xE0-\\xEF][\\x80-\\xBF]{2}|[\\xF0-\\xF4][\\x80-\\xBF]{3}");

  private EncodingGuess() {}

  /**
   * Whether the text has bytes beyond ASCII, all of them as Western languages have them in
   * Windows-1252, and no UTF-8.
   */
  static boolean isWindows1252(InputStream text) throws IOException {
    boolean beyondAscii = false;
    InputStream in = new BufferedInputStream(text);
    for (byte[] part = nextPart(in); part.length > 0; part = nextPart(in)) {
      String bytes = new String(part, ISO_8859_1);
      if (bytes.chars().anyMatch(c -> c > 127)) {
        if (NOT_WESTERN.matcher(bytes).find() || UTF_8_CHARACTER.matcher(bytes).find()) {
          return false;
        }
        beyondAscii = true;
      }
    }
    return beyondAscii;
  }

  /** It ends with a line if there is one near, so that no character is divided. */
  private static byte[] nextPart(InputStream in) throws IOException {
    Workers.checkInterrupt();
    Buffer part = Buffer.of(in.readNBytes(STEP));
    for (int next = in.read(); next >= 0; next = in.read()) {
      part.add(next);
      if (next == '\n' || (part.size() > 2 * STEP && next < 128) || part.size() > 3 * STEP) {
        break;
      }
    }
    return part.toByteArray();
  }
}
