package dev.sluice.internal.parquet;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import io.airlift.compress.Compressor;
import io.airlift.compress.lz4.Lz4Compressor;
import io.airlift.compress.snappy.SnappyCompressor;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipParameters;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Compresses pages. For one thread. */
final class PageCompressor implements Closeable {
  /** Hadoop's LZ4 codec cannot read blocks over 256 KiB. */
  private static final int HADOOP_BLOCK = 128 << 10;

  private final PageCodec codec;
  private final Buffer out = new Buffer(0);
  private final ZstdCompressCtx zstd = new ZstdCompressCtx();
  private final @Nullable Compressor blocks;

  PageCompressor(PageCodec codec) {
    this.codec = codec;
    this.blocks =
        switch (codec.name()) {
          case SNAPPY -> new SnappyCompressor();
          case LZ4, LZ4_RAW -> new Lz4Compressor();
          default -> null;
        };
    zstd.setLevel(codec.level());
    if (codec.level() > 3) {
      // Higher levels would take hundreds of megabytes outside the heap for a long value.
      zstd.setWindowLog(20).setHashLog(18).setChainLog(18);
    }
  }

  CompressionCodecName name() {
    return codec.name();
  }

  RowGroup.Compressed compress(Buffer page) {
    out.clear();
    switch (codec.name()) {
      case ZSTD -> {
        int bound = (int) Zstd.compressBound(page.size());
        out.resize(
            zstd.compressByteArray(out.ensure(bound), 0, bound, page.array(), 0, page.size()));
      }
      case SNAPPY, LZ4_RAW -> addBlock(page.array(), 0, page.size());
      case LZ4 -> addHadoopBlocks(page);
      case GZIP -> {
        return new RowGroup.Compressed(gzip(page), page.size());
      }
      default -> out.add(page);
    }
    return new RowGroup.Compressed(out.toByteArray(), page.size());
  }

  private void addBlock(byte[] data, int from, int length) {
    int bound = requireNonNull(blocks).maxCompressedLength(length);
    out.resize(
        out.size() + blocks.compress(data, from, length, out.ensure(bound), out.size(), bound));
  }

  /** Each block follows its length before and after compression, both big-endian. */
  private void addHadoopBlocks(Buffer page) {
    for (int from = 0; from < page.size(); from += HADOOP_BLOCK) {
      int length = Math.min(HADOOP_BLOCK, page.size() - from);
      out.addInt(Integer.reverseBytes(length));
      out.addInt(0);
      int start = out.size();
      addBlock(page.array(), from, length);
      Bytes.writeInt(out.array(), start - Integer.BYTES, Integer.reverseBytes(out.size() - start));
    }
  }

  private byte[] gzip(Buffer page) {
    GzipParameters parameters = new GzipParameters();
    parameters.setCompressionLevel(codec.level());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream gzip = new GzipCompressorOutputStream(bytes, parameters)) {
      gzip.write(page.array(), 0, page.size());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  @Override
  public void close() {
    zstd.close();
  }
}
