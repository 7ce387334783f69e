package dev.sluice.internal.csv;

import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Digests;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.function.LongConsumer;

/** The {@link DecodedText} of a file, whose stored bytes are digested on the way. */
public final class TextFile extends BulkInput {
  private static final int BUFFER = 16 << 10;

  private final Stored stored;
  private final InputStream text;

  /** Tells the listener how many stored bytes each read took. */
  public TextFile(Path path, String name, LongConsumer listener) throws IOException {
    this.stored = new Stored(path, listener);
    this.text = new DecodedText(stored, name);
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    return text.read(target, from, length);
  }

  /** The SHA-256 of the whole file as stored. Reads whatever is left of it. */
  public String digest() throws IOException {
    stored.transferTo(OutputStream.nullOutputStream());
    return Digests.finish(stored.digest);
  }

  /** The SHA-256 of a file, without looking inside it. */
  public static String digest(Path path, LongConsumer listener) throws IOException {
    try (Stored file = new Stored(path, listener)) {
      byte[] buffer = new byte[4 * BUFFER];
      while (file.read(buffer, 0, buffer.length) >= 0) {
        Workers.checkInterrupt();
      }
      return Digests.finish(file.digest);
    }
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  private static final class Stored extends BulkInput {
    private final Path path;
    private final FileChannel file;
    private final LongConsumer listener;
    private final MessageDigest digest = Digests.sha256();
    private long position;

    Stored(Path path, LongConsumer listener) throws IOException {
      this.path = path;
      this.file = FileChannel.open(path);
      this.listener = listener;
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      int count;
      try {
        count = LocalFiles.read(file, position, target, from, length);
      } catch (IOException e) {
        throw LocalFiles.located(path, e);
      }
      position += count;
      digest.update(target, from, count);
      listener.accept(count);
      return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
