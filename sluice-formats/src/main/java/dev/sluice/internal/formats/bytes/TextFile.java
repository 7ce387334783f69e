package dev.sluice.internal.formats.bytes;

import dev.sluice.internal.io.StoredBytes;
import java.io.IOException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** The {@link DecodedText} of a file. Its stored bytes are digested on the way. */
public final class TextFile extends DecodedText {
  private final StoredBytes stored;

  /**
   * Takes the bytes over, and closes them even if this fails.
   *
   * @param named the encoding, unless a byte-order mark says otherwise
   */
  public TextFile(StoredBytes stored, String name, @Nullable Charset named, UnpackLimits limits)
      throws IOException {
    super(stored, name, named, limits);
    this.stored = stored;
  }

  /** Whether the text is the stored bytes, one for one. */
  public boolean isAsStored() {
    return offset().orElse(-1) == 0;
  }

  /** The SHA-256 of the whole file as stored. Reads whatever is left of it. */
  public String digest() throws IOException {
    return stored.digest();
  }
}
