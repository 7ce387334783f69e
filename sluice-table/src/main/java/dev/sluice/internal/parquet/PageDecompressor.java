package dev.sluice.internal.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import io.airlift.compress.Decompressor;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lzo.LzoDecompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.brotli.dec.BrotliInputStream;

/**
 * Decompresses pages, also for parquet-java, whose own codecs load Hadoop's configuration. For one
 * thread.
 */
final class PageDecompressor implements CompressionCodecFactory, Closeable {
  private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();

  /** Fills exactly the given part of the target, or fails. */
  void decompress(CompressionCodecName codec, ByteBuffer stored, byte[] target, int at, int size)
      throws IOException {
    int found;
    try {
      found = decompressSome(codec, stored, target, at, size);
    } catch (ZstdException | MalformedInputException | IllegalArgumentException e) {
      throw new IOException("a page is not valid " + codec + ": " + e.getMessage(), e);
    }
    if (found != size) {
      throw new IOException("a page has another size than its header says");
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // Pages are read onto the heap.
  private int decompressSome(
      CompressionCodecName codec, ByteBuffer stored, byte[] target, int at, int size)
      throws IOException {
    byte[] data = stored.array();
    int from = stored.arrayOffset() + stored.position();
    int length = stored.remaining();
    return switch (codec) {
      case UNCOMPRESSED ->
          new ByteArrayInputStream(data, from, length).readNBytes(target, at, size);
      case ZSTD -> zstd.decompressByteArray(target, at, size, data, from, length);
      case SNAPPY -> new SnappyDecompressor().decompress(data, from, length, target, at, size);
      case GZIP ->
          readAll(
              new GZIPInputStream(new ByteArrayInputStream(data, from, length), 8 << 10),
              target,
              at,
              size);
      case LZ4_RAW -> new Lz4Decompressor().decompress(data, from, length, target, at, size);
      // Some writers have given bare blocks this name too.
      case LZ4 ->
          hadoopBlocks(new Lz4Decompressor(), stored.slice(), target, at, size) == size
              ? size
              : decompressSome(CompressionCodecName.LZ4_RAW, stored, target, at, size);
      case LZO -> hadoopBlocks(new LzoDecompressor(), stored.slice(), target, at, size);
      case BROTLI ->
          readAll(
              new BrotliInputStream(new ByteArrayInputStream(data, from, length)),
              target,
              at,
              size);
    };
  }

  /** Returns how many bytes the stream had, or -1 if it had too many. */
  private static int readAll(InputStream plain, byte[] target, int at, int size)
      throws IOException {
    try (plain) {
      int count = plain.readNBytes(target, at, size);
      // A checksum is only compared at the end.
      return plain.read() < 0 ? count : -1;
    }
  }

  /** Returns how many bytes they hold, or -1 if they are not such blocks. */
  @SuppressWarnings("ByteBufferBackingArray")
  private static int hadoopBlocks(
      Decompressor codec, ByteBuffer stored, byte[] target, int at, int size) {
    int done = 0;
    try {
      while (stored.hasRemaining()) {
        long end = done + Integer.toUnsignedLong(stored.getInt());
        while (done < end) {
          int length = stored.getInt();
          if (end > size || length <= 0 || length > stored.remaining()) {
            return -1;
          }
          done +=
              codec.decompress(
                  stored.array(),
                  stored.arrayOffset() + stored.position(),
                  length,
                  target,
                  at + done,
                  (int) end - done);
          stored.position(stored.position() + length);
        }
      }
    } catch (BufferUnderflowException | MalformedInputException e) {
      return -1;
    }
    return done;
  }

  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    return new BytesInputDecompressor() {
      @Override
      public BytesInput decompress(BytesInput page, int size) throws IOException {
        byte[] plain = new byte[size];
        PageDecompressor.this.decompress(
            codec, page.toInputStream().slice((int) page.size()), plain, 0, size);
        return BytesInput.from(plain);
      }

      @Override
      public void decompress(ByteBuffer input, int storedSize, ByteBuffer output, int size)
          throws IOException {
        byte[] stored = new byte[storedSize];
        input.get(stored);
        output.put(decompress(BytesInput.from(stored), size).toInputStream().slice(size));
      }

      @Override
      public void release() {}
    };
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    throw new UnsupportedOperationException("For reading only");
  }

  /** Called after every file. The context lives on until {@link #close}. */
  @Override
  public void release() {}

  @Override
  public void close() {
    zstd.close();
  }
}
