package dev.sluice.internal.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.sluice.internal.io.Buffer;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.util.zip.CRC32;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Reads single pages of one file, into buffers that all of its columns share. For one thread. */
final class PageSource implements Closeable {
  /** Most headers are this short, so passing over a page reads little more than its header. */
  private static final int HEADER_BYTES = 128;

  private final SeekableInputStream in;
  private final Buffer stored = new Buffer(0);
  private final Buffer plain = new Buffer(0);
  private final CRC32 crc = new CRC32();
  private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
  private @Nullable CompressionCodecFactory otherCodecs;

  /** A page's header, and where its data starts. */
  record Page(org.apache.parquet.format.PageHeader header, long start) {
    long end() {
      return start + header.getCompressed_page_size();
    }
  }

  PageSource(SeekableInputStream in) {
    this.in = in;
  }

  Page header(long position) throws IOException {
    in.seek(position);
    BufferedInputStream buffered =
        new BufferedInputStream(in, HEADER_BYTES) {
          @Override
          public synchronized int available() {
            return count - pos;
          }
        };
    org.apache.parquet.format.PageHeader header =
        org.apache.parquet.format.Util.readPageHeader(buffered);
    return new Page(header, in.getPos() - buffered.available());
  }

  /**
   * The page's data, valid until the next is read.
   *
   * @param uncompressed how many of its first bytes the codec was not applied to
   */
  Buffer read(Page page, CompressionCodecName codec, int uncompressed) throws IOException {
    int length = page.header().getCompressed_page_size();
    int plainLength = page.header().getUncompressed_page_size();
    stored.clear();
    in.seek(page.start());
    if (in.readNBytes(stored.ensure(length), 0, length) != length) {
      throw new EOFException("it ends inside a page");
    }
    stored.resize(length);
    if (page.header().isSetCrc()) {
      crc.reset();
      crc.update(stored.array(), 0, length);
      if ((int) crc.getValue() != page.header().getCrc()) {
        throw new IOException("the page at byte " + page.start() + " fails its checksum");
      }
    }
    if (codec == CompressionCodecName.UNCOMPRESSED || uncompressed == length) {
      return stored;
    }
    plain.set(stored.array(), 0, uncompressed);
    if (decompress(codec, uncompressed, plainLength - uncompressed) != plainLength - uncompressed) {
      throw new IOException("the page at byte " + page.start() + " has the wrong size");
    }
    plain.resize(plainLength);
    return plain;
  }

  private int decompress(CompressionCodecName codec, int from, int size) throws IOException {
    byte[] target = plain.ensure(size);
    if (codec == CompressionCodecName.ZSTD) {
      return zstd.decompressByteArray(
          target, from, size, stored.array(), from, stored.size() - from);
    }
    if (otherCodecs == null) {
      otherCodecs =
          org.apache.parquet.hadoop.util.HadoopCodecs.newFactory(
              new PlainParquetConfiguration(), 0);
    }
    return otherCodecs
        .getDecompressor(codec)
        .decompress(BytesInput.from(stored.array(), from, stored.size() - from), size)
        .toInputStream()
        .readNBytes(target, from, size);
  }

  @Override
  public void close() throws IOException {
    try (in;
        zstd) {
      if (otherCodecs != null) {
        otherCodecs.release();
      }
    }
  }
}
