package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.StoredBytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Objects;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** The {@link DecodedText} of a file as UTF-8. Its stored bytes are digested on the way. */
public final class TextFile extends BulkInput {
  private static final Charset UTF_32LE = Charset.forName("UTF-32LE");
  private static final Charset UTF_32BE = Charset.forName("UTF-32BE");

  private final StoredBytes stored;
  private final String name;
  private final Charset encoding;
  private final boolean marked;
  private final boolean compressed;
  private final InputStream text;

  /**
   * Takes the bytes over, and closes them even if this fails.
   *
   * @param named the encoding, unless a byte-order mark says otherwise. Without either it is UTF-8,
   *     or UTF-16 if the first characters are plainly that. UTF-8 is passed on unchecked.
   */
  public TextFile(StoredBytes stored, String name, @Nullable Charset named) throws IOException {
    this.stored = stored;
    this.name = name;
    try (Closer undo = new Closer()) {
      DecodedText decoded = undo.add(new DecodedText(stored, name, true));
      PushbackInputStream in = new PushbackInputStream(decoded, 4);
      byte[] start = in.readNBytes(4);
      in.unread(start);
      String head = HexFormat.of().formatHex(start);
      Charset ofMark = decoded.hadUtf8Mark() ? UTF_8 : skipMark(head, in);
      this.marked = ofMark != null;
      this.compressed = decoded.offset().isEmpty();
      this.encoding = ofMark != null ? ofMark : Objects.requireNonNullElse(named, unmarked(head));
      this.text =
          encoding.equals(UTF_8)
              ? in
              : ReaderInputStream.builder()
                  .setReader(new InputStreamReader(in, encoding.newDecoder()))
                  .setCharset(UTF_8)
                  .get();
      undo.transfer();
    }
  }

  private static @Nullable Charset skipMark(String head, InputStream in) throws IOException {
    if (head.equals("fffe0000") || head.equals("0000feff")) {
      in.skipNBytes(4);
      return head.startsWith("ff") ? UTF_32LE : UTF_32BE;
    } else if (head.startsWith("fffe") || head.startsWith("feff")) {
      in.skipNBytes(2);
      return head.startsWith("ff") ? StandardCharsets.UTF_16LE : StandardCharsets.UTF_16BE;
    }
    return null;
  }

  private static Charset unmarked(String head) {
    if (head.matches("([2-7].00){2}")) {
      return StandardCharsets.UTF_16LE;
    }
    return head.matches("(00[2-7].){2}") ? StandardCharsets.UTF_16BE : UTF_8;
  }

  public Charset encoding() {
    return encoding;
  }

  /** Whether the text is the stored bytes, one for one. */
  public boolean isAsStored() {
    return !compressed && !marked && encoding.equals(UTF_8);
  }

  /** Whether a byte-order mark leaves no doubt about the encoding. */
  public boolean isMarked() {
    return marked;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    try {
      return text.read(target, from, length);
    } catch (CharacterCodingException e) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s has bytes that are no text in %s. Name its --encoding, or export it again if it was cut short."
              .formatted(name, encoding),
          e);
    }
  }

  /** The SHA-256 of the whole file as stored. Reads whatever is left of it. */
  public String digest() throws IOException {
    return stored.digest();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
