package dev.sluice.internal.csv;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Digests;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.internal.io.Workers;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The text of a file: decompressed if its first bytes say gzip or zstd, and past any byte-order
 * mark. The stored bytes are digested on the way.
 */
public final class TextFile extends InputStream {
  /** The window is native memory. This one, 8 MiB, is enough for every level up to 19. */
  private static final int ZSTD_WINDOW_LOG = 23;

  private static final int BUFFER = 16 << 10;

  private final String name;
  private final Stored stored;
  private final String compression;
  private final InputStream text;

  /** Tells the listener how many stored bytes each read took. */
  public TextFile(Path path, String name, LongConsumer listener) throws IOException {
    this.name = name;
    try (Closer undo = new Closer()) {
      this.stored = undo.add(new Stored(path, listener));
      PushbackInputStream raw = new PushbackInputStream(stored, 4);
      this.compression = compression(name, peek(raw));
      this.text = withoutMark(undo.add(decompress(raw)));
      undo.transfer();
    }
  }

  private static String compression(String name, String magic) {
    if (magic.length() < 8 && name.matches("(?is).*\\.(gz|zst|zstd)")) {
      throw damaged(name, "compressed", "it ends too soon", null);
    }
    if (magic.startsWith("1f8b")) {
      return "gzip";
    }
    // A zstd file starts with a frame, or with a frame to skip.
    return magic.matches("28b52ffd|5.2a4d18") ? "zstd" : "";
  }

  private InputStream decompress(InputStream raw) throws IOException {
    try {
      return switch (compression) {
        // The JDK's own reader takes a damaged second member for the end of the file.
        case "gzip" ->
            GzipCompressorInputStream.builder()
                .setInputStream(new BufferedInputStream(raw, BUFFER))
                .setDecompressConcatenated(true)
                .get();
        case "zstd" -> new ZstdInputStreamNoFinalizer(raw).setLongMax(ZSTD_WINDOW_LOG);
        default -> raw;
      };
    } catch (IOException e) {
      throw explain(e);
    }
  }

  private InputStream withoutMark(InputStream decompressed) throws IOException {
    PushbackInputStream in = new PushbackInputStream(decompressed, 4);
    String start;
    try {
      start = peek(in);
    } catch (IOException e) {
      throw explain(e);
    }
    if (start.startsWith("fffe") || start.startsWith("feff")) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          name + " is UTF-16 text. Save it as UTF-8, or pipe it through iconv -f UTF-16 -t UTF-8.");
    }
    if (start.startsWith("efbbbf")) {
      in.readNBytes(3);
    }
    return in;
  }

  /** The first four bytes in hexadecimal, left unread. */
  private static String peek(PushbackInputStream in) throws IOException {
    byte[] start = in.readNBytes(4);
    in.unread(start);
    return HexFormat.of().formatHex(start);
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    try {
      return text.read(target, from, length);
    } catch (IOException e) {
      throw explain(e);
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return readNBytes(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
  }

  /** Passes on a failure of the disk, and reports any other as damage to the file. */
  private IOException explain(IOException error) {
    if (stored.failed) {
      return error;
    }
    String reason = Objects.requireNonNullElse(error.getMessage(), "it ends too soon");
    if (reason.contains("too much memory")) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          name
              + " was compressed with a window over 8 MiB (--long or --ultra). Pipe it through zstd"
              + " -dc --long=31.",
          error);
    }
    throw damaged(name, compression, reason, error);
  }

  private static SluiceException damaged(
      String name, String kind, String reason, @Nullable IOException cause) {
    return new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s is a truncated or damaged %s file (%s). Copy or export it again."
            .formatted(name, kind, reason),
        cause);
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

  private static final class Stored extends InputStream {
    private final Path path;
    private final FileChannel file;
    private final LongConsumer listener;
    private final MessageDigest digest = Digests.sha256();
    private long position;
    private boolean failed;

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
        failed = true;
        throw LocalFiles.located(path, e);
      }
      position += count;
      digest.update(target, from, count);
      listener.accept(count);
      return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
