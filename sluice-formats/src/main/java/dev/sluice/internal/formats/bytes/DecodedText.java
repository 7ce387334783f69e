package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Closer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The text in a stream, decompressed and as UTF-8. Its encoding is that of its byte-order mark, or
 * else the one that the user named, or else UTF-8. UTF-8 is passed on unchecked, so that the
 * threads that parse it can check it.
 */
public class DecodedText extends BulkInput {
  /** What to say after "is not valid UTF-8. ", without the full stop. */
  public static final String ENCODING_CURE =
      "Name the file's encoding: --encoding windows-1252 for Western Europe and the Americas, or"
          + " another such as windows-1250, windows-1251 or GBK";

  /** A first line with NULs where UTF-16 has them. It would pass for UTF-8, and be stored so. */
  private static final Pattern WIDE =
      Pattern.compile("[^\\n]*?\\w\\x00[^\\n]\\x00|[^\\n\\x00]*+\\x00[^\\n]*+\\n\\x00");

  private final Charset encoding;
  private final OptionalInt offset;
  private final InputStream text;

  /** Takes the stream over, and closes it even if this fails. */
  public DecodedText(InputStream bytes, String name, @Nullable Charset named, UnpackLimits limits)
      throws IOException {
    try (Closer undo = new Closer()) {
      Decompressed plain = undo.add(new Decompressed(bytes, name, limits));
      BOMInputStream unmarked =
          BOMInputStream.builder()
              .setInputStream(new FirstLook(plain, start -> NotText.refuseBinary(name, start)))
              .setByteOrderMarks(
                  ByteOrderMark.UTF_8,
                  ByteOrderMark.UTF_16LE,
                  ByteOrderMark.UTF_16BE,
                  ByteOrderMark.UTF_32LE,
                  ByteOrderMark.UTF_32BE)
              .get();
      ByteOrderMark mark = unmarked.getBOM();
      this.encoding =
          mark != null
              ? Charset.forName(mark.getCharsetName())
              : Objects.requireNonNullElse(named, UTF_8);
      boolean mayBeWide = mark == null && !UTF_8.equals(named);
      this.text =
          new FirstLook(
              encoding.equals(UTF_8) ? unmarked : new Transcoded(unmarked, name, encoding),
              start -> {
                NotText.refuseMarkup(name, start);
                if (mayBeWide) {
                  refuseIfWide(name, start);
                }
              });
      this.offset =
          plain.compression() != Compression.NONE || !encoding.equals(UTF_8)
              ? OptionalInt.empty()
              : OptionalInt.of(mark == null ? 0 : mark.length());
      undo.transfer();
    }
  }

  public Charset encoding() {
    return encoding;
  }

  /** Where the text starts among the stored bytes, if from there on it is those bytes. */
  public OptionalInt offset() {
    return offset;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    return text.read(target, from, length);
  }

  private static void refuseIfWide(String name, String start) {
    if (WIDE.matcher(start).lookingAt()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s, line 1: the text has NUL bytes, as UTF-16 with no byte-order mark does. Say --encoding %s, or --encoding UTF-8 if they belong to the values."
              .formatted(name, start.indexOf(0) % 2 == 0 ? "UTF-16BE" : "UTF-16LE"));
    }
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
