package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.BulkInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shows a check what a stream's first read gives. It does not wait for more, as a pipe may be slow.
 */
final class FirstLook extends BulkInput {
  private static final int MOST = 4096;

  private final Consumer<String> check;
  private @Nullable ByteBuffer start;

  /** The check gets a character for each byte. */
  FirstLook(InputStream in, Consumer<String> check) {
    super(in);
    this.check = check;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    if (start == null) {
      byte[] bytes = new byte[MOST];
      start = ByteBuffer.wrap(bytes, 0, Math.max(0, in.read(bytes)));
      check.accept(new String(bytes, 0, start.limit(), ISO_8859_1));
    }
    if (!start.hasRemaining()) {
      return in.read(target, from, length);
    }
    int count = Math.min(length, start.remaining());
    start.get(target, from, count);
    return count;
  }
}
