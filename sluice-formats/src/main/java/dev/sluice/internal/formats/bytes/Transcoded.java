package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import org.jspecify.annotations.Nullable;

/**
 * Text in another encoding, as UTF-8. Unlike a {@code Reader} turned into a stream, it passes on
 * what a pipe has sent so far, replaces nothing, and knows the line of a bad byte.
 */
final class Transcoded extends BulkInput {
  private static final int STEP = 16 << 10;

  private final String name;
  private final CharsetDecoder decoder;
  private final CharsetEncoder encoder = UTF_8.newEncoder();
  private final ByteBuffer stored = ByteBuffer.allocate(STEP);
  private final CharBuffer characters;
  private final ByteBuffer text;
  private long line = 1;
  private boolean ended;

  /** Thrown once the text before the fault has been read. */
  private @Nullable SluiceException refusal;

  Transcoded(InputStream in, String name, Charset encoding) {
    super(in);
    this.name = name;
    this.decoder = encoding.newDecoder();
    this.characters = CharBuffer.allocate((int) (STEP * decoder.maxCharsPerByte()) + 2);
    this.text = ByteBuffer.allocate(3 * characters.capacity()).limit(0);
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    while (length > 0 && !text.hasRemaining()) {
      if (refusal != null) {
        throw refusal;
      } else if (ended) {
        return -1;
      }
      fill();
    }
    int count = Math.min(length, text.remaining());
    text.get(target, from, count);
    return count;
  }

  private void fill() throws IOException {
    int count = in.read(stored.array(), stored.position(), stored.remaining());
    ended = count < 0;
    stored.limit(stored.position() + Math.max(0, count)).position(0);
    boolean bad = decoder.decode(stored, characters, ended).isError();
    if (ended && !bad) {
      decoder.flush(characters);
    }
    bad |= encoder.encode(characters.flip(), text.clear(), ended).isError();
    stored.compact();
    characters.compact();
    text.flip();
    for (int at = 0; at < text.limit(); at++) {
      line += text.get(at) == '\n' ? 1 : 0;
    }
    if (bad) {
      String message =
          ended
              ? "%s, line %d: the text ends in the middle of a character of %s. Copy or export it"
                  + " again."
              : "%s, line %d: the text is not valid %s. Name the --encoding that it is in.";
      refusal =
          new SluiceException(
              ErrorCode.BAD_INPUT,
              message.formatted(name, line, decoder.charset()),
              ended ? new Damage(null) : null);
    }
  }
}
