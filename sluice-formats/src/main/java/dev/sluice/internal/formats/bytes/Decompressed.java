package dev.sluice.internal.formats.bytes;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Closer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.HexFormat;
import java.util.Objects;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.snappy.FramedSnappyCompressorInputStream;
import org.jspecify.annotations.Nullable;

/** A stream, decompressed if its first bytes say that it is compressed. */
public final class Decompressed extends BulkInput {
  /** The window is native memory. This one, 8 MiB, is enough for every level up to 19. */
  private static final int ZSTD_WINDOW_LOG = 23;

  private static final int BUFFER = 16 << 10;

  private final String name;
  private final Watched stored;
  private final String compression;
  private final InputStream text;

  /** Takes the stream over, and closes it even if this fails. */
  public Decompressed(InputStream bytes, String name) throws IOException {
    this.name = name;
    try (Closer undo = new Closer()) {
      this.stored = undo.add(new Watched(bytes));
      PushbackInputStream raw = new PushbackInputStream(stored, 4);
      this.compression = compression(peek(raw));
      this.text = decompress(raw);
      undo.transfer();
    }
  }

  public boolean isCompressed() {
    return !compression.isEmpty();
  }

  private String compression(String magic) {
    if (magic.length() < 8 && name.matches("(?is).*\\.(gz|zst|zstd)")) {
      throw damaged("compressed", "it ends too soon", null);
    }
    if (magic.startsWith("1f8b")) {
      return "gzip";
    } else if (magic.equals("ff060000")) {
      return "snappy";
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
        case "snappy" ->
            new FramedSnappyCompressorInputStream(new BufferedInputStream(raw, BUFFER));
        default -> raw;
      };
    } catch (IOException e) {
      throw explain(e);
    }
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
    throw damaged(compression, reason, error);
  }

  private SluiceException damaged(String kind, String reason, @Nullable IOException cause) {
    return new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s is a truncated or damaged %s file (%s). Copy or export it again."
            .formatted(name, kind, reason),
        new Damage(cause));
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  /** Notes a failure, which a decompressor would pass on as if it were its own. */
  private static final class Watched extends BulkInput {
    private final InputStream in;
    private boolean failed;

    Watched(InputStream in) {
      this.in = in;
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      failed = true;
      int count = in.read(target, from, length);
      failed = false;
      return count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
