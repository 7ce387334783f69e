package dev.sluice.internal.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Decompresses zstd pages for parquet-java, whose own codecs load Hadoop's configuration. */
final class ZstdPages
    implements CompressionCodecFactory, CompressionCodecFactory.BytesInputDecompressor, Closeable {
  private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();

  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    if (codec != CompressionCodecName.ZSTD) {
      throw new IllegalArgumentException("Expected zstd pages, not " + codec);
    }
    return this;
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    throw new UnsupportedOperationException("For reading only");
  }

  @Override
  public BytesInput decompress(BytesInput page, int originalSize) throws IOException {
    return BytesInput.from(decompress(page.toInputStream().slice((int) page.size()), originalSize));
  }

  @Override
  public void decompress(ByteBuffer input, int size, ByteBuffer output, int originalSize) {
    byte[] compressed = new byte[size];
    input.get(compressed);
    output.put(decompress(ByteBuffer.wrap(compressed), originalSize));
  }

  @SuppressWarnings("ByteBufferBackingArray")
  private byte[] decompress(ByteBuffer onHeap, int originalSize) {
    byte[] page = new byte[originalSize];
    zstd.decompressByteArray(
        page,
        0,
        originalSize,
        onHeap.array(),
        onHeap.arrayOffset() + onHeap.position(),
        onHeap.remaining());
    return page;
  }

  /** Called after every file. The context lives on until {@link #close}. */
  @Override
  public void release() {}

  @Override
  public void close() {
    zstd.close();
  }
}
