package dev.sluice.internal.io;

import dev.sluice.connector.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.function.LongConsumer;

/** A file's bytes as they are stored, counted and digested on the way. */
public final class StoredBytes extends BulkInput {
  private final LongConsumer listener;
  private final MessageDigest digest = Digests.sha256();

  /** Takes the stream over, and tells the listener how many bytes each read took. */
  public StoredBytes(InputStream in, LongConsumer listener) {
    super(in);
    this.listener = listener;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    int count = in.read(target, from, length);
    if (count > 0) {
      digest.update(target, from, count);
      listener.accept(count);
    }
    return count;
  }

  /** The SHA-256 of the whole file. Reads whatever is left of it. */
  public String digest() throws IOException {
    byte[] buffer = new byte[64 << 10];
    while (read(buffer, 0, buffer.length) >= 0) {
      Workers.checkInterrupt();
    }
    return digestOfWhatWasRead();
  }

  public String digestOfWhatWasRead() {
    return Digests.finish(digest);
  }
}
