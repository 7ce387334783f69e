package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.BulkInput;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Workers;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import org.tukaani.xz.MemoryLimitException;

/** A stream, decompressed if its first bytes say that it is compressed. */
public final class Decompressed extends BulkInput {
  private static final int SHORTEST_SIGNATURE = 4;

  private final String name;
  private final UnpackLimits limits;
  private final Watched stored;
  private final Compression compression;
  private final InputStream plain;
  private long unpacked;

  /** Takes the stream over, and closes it even if this fails. */
  public Decompressed(InputStream bytes, String name, UnpackLimits limits) throws IOException {
    this.name = name;
    this.limits = limits;
    try (Closer undo = new Closer()) {
      this.stored = undo.add(new Watched(bytes));
      PushbackInputStream in = new PushbackInputStream(stored, Compression.SIGNATURE);
      this.compression = compression(in);
      try {
        this.plain = compression.open(in, limits.memory());
      } catch (IOException | RuntimeException e) {
        throw explain(e);
      }
      undo.transfer();
    }
  }

  public Compression compression() {
    return compression;
  }

  /** Waits for no more of a pipe than it must. */
  private Compression compression(PushbackInputStream in) throws IOException {
    String start = peek(in, SHORTEST_SIGNATURE);
    boolean needsMore = Compression.needsMore(start);
    start = needsMore ? peek(in, Compression.SIGNATURE) : start;
    Compression found = Compression.of(start);
    if (found == Compression.NONE
        && start.length() < (needsMore ? Compression.SIGNATURE : SHORTEST_SIGNATURE)
        && name.matches(
            start.isEmpty()
                ? "(?is).*\\.(gz|zstd?|bz2|xz|lz4)"
                : "(?is).*\\.(gz|zstd?|bz2|xz|lz4|snappy)")) {
      throw Damage.refusal(name, "compressed", new EOFException());
    }
    return found;
  }

  private static String peek(PushbackInputStream in, int count) throws IOException {
    byte[] start = in.readNBytes(count);
    in.unread(start);
    return new String(start, ISO_8859_1);
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    int count;
    try {
      count = length == 0 ? 0 : plain.read(target, from, length);
    } catch (IOException | RuntimeException e) {
      throw explain(e);
    }
    unpacked += Math.max(0, count);
    limits.checkExpansion(name, stored.count, unpacked);
    return count;
  }

  /** Passes on a failure of the disk, and reports any other as a fault of the file. */
  private SluiceException explain(Exception error) throws IOException {
    if (stored.failed) {
      Workers.rethrow(error);
    }
    if (error instanceof MemoryLimitException window) {
      return new SluiceException(
          ErrorCode.LIMIT_EXCEEDED,
          "%s needs %d MiB to be decompressed, and may have %d. Raise --memory, or pipe it through xz -dc."
              .formatted(name, (window.getMemoryNeeded() + 1023L) >> 10, limits.memory() >> 20),
          error);
    } else if (String.valueOf(error.getMessage()).contains("too much memory")) {
      return new SluiceException(
          ErrorCode.BAD_INPUT,
          name
              + " was compressed with a window over 8 MiB (--long or --ultra). Pipe it through zstd"
              + " -dc --long=31.",
          error);
    }
    return Damage.refusal(name, compression.toString(), error);
  }

  @Override
  public void close() throws IOException {
    plain.close();
  }

  /** Notes a failure, which a decompressor would pass on as if it were its own. */
  private static final class Watched extends BulkInput {
    private boolean failed;
    private long count;

    Watched(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      failed = true;
      int read = in.read(target, from, length);
      failed = false;
      count += Math.max(0, read);
      return read;
    }
  }
}
