package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Reads single pages of one file, for all of its columns. For one thread. */
final class PageSource implements Closeable {
  /** Most headers are this short, so passing over a page reads little more than its header. */
  private static final int HEADER_BYTES = 128;

  private static final int LARGEST_SHARED = 256 << 10;

  private final SeekableInputStream in;
  private final Buffer shared = new Buffer(0);

  private final CRC32 crc = new CRC32();
  private final PageDecompressor codecs = new PageDecompressor();

  /** A page's header, and where its data starts. */
  record Page(PageHeader header, long start) {
    long end() {
      return start + header.getCompressed_page_size();
    }

    /** The room that its data needs. */
    int plainSize() {
      return Math.max(header.getUncompressed_page_size(), header.getCompressed_page_size());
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
    PageHeader header = Util.readPageHeader(buffered);
    return new Page(header, in.getPos() - buffered.available());
  }

  /**
   * Reads the page's data into a buffer, which it returns.
   *
   * @param uncompressed how many of its first bytes the codec was not applied to
   */
  Buffer read(Page page, CompressionCodecName codec, int uncompressed, Buffer plain)
      throws IOException {
    int length = page.header().getCompressed_page_size();
    int plainLength = page.header().getUncompressed_page_size();
    Buffer stored = plain;
    if (codec != CompressionCodecName.UNCOMPRESSED && uncompressed != length) {
      stored = length > LARGEST_SHARED ? new Buffer(length) : shared;
    }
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
    if (stored == plain) {
      return plain;
    }
    plain.set(stored.array(), 0, uncompressed);
    codecs.decompress(
        codec,
        ByteBuffer.wrap(stored.array(), uncompressed, length - uncompressed),
        plain.ensure(plainLength - uncompressed),
        uncompressed,
        plainLength - uncompressed);
    plain.resize(plainLength);
    return plain;
  }

  @Override
  public void close() throws IOException {
    try (in) {
      codecs.close();
    }
  }
}
