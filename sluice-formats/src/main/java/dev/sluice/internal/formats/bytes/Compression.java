package dev.sluice.internal.formats.bytes;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;
import org.apache.commons.compress.compressors.snappy.FramedSnappyCompressorInputStream;
import org.apache.commons.compress.compressors.snappy.FramedSnappyDialect;
import org.tukaani.xz.XZInputStream;

/** The ways in which a stream may be compressed, each known by its first bytes. */
public enum Compression {
  NONE("plain", ""),
  GZIP("gzip", "\\x1F\\x8B"),
  /** It starts with a frame, or with a frame to skip. */
  ZSTD("zstd", "\\x28\\xB5\\x2F\\xFD|[\\x50-\\x5F]\\x2A\\x4D\\x18"),
  BZIP2("bzip2", "BZh[1-9](1AY&SY|\\x17rE8P\\x90)"),
  XZ("xz", "\\xFD7zXZ\\x00"),
  LZ4("LZ4", "\\x04\\x22\\x4D\\x18"),
  FRAMED_SNAPPY("Snappy", "\\xFF\\x06\\x00\\x00"),
  HADOOP_SNAPPY("Hadoop Snappy", "");

  /** How many bytes {@link #of} looks at. */
  static final int SIGNATURE = 12;

  /** The window is native memory. This one, 8 MiB, is enough for every level up to 19. */
  private static final int ZSTD_WINDOW_LOG = 23;

  private static final int BUFFER = 64 << 10;

  private final String title;
  private final Pattern signature;

  Compression(String title, String signature) {
    this.title = title;
    this.signature = Pattern.compile(signature.isEmpty() ? "(?!)" : signature);
  }

  /** Takes a character for each byte. */
  static Compression of(String start) {
    return Stream.of(values())
        .filter(each -> each.signature.matcher(start).lookingAt())
        .findFirst()
        .orElse(HadoopSnappy.starts(start) ? HADOOP_SNAPPY : NONE);
  }

  /** Whether more bytes could show a stream that starts so to be compressed. */
  static boolean needsMore(String start) {
    return start.startsWith("BZh") || start.startsWith("\u00FD7z") || start.startsWith("\0");
  }

  /** The most heap that an open stream can use, if that is more than buffers. */
  public long mostMemory() {
    return switch (this) {
      case XZ -> Long.MAX_VALUE;
      case BZIP2 -> 5 << 20;
      case HADOOP_SNAPPY -> 2L * HadoopSnappy.LARGEST_CHUNK;
      case NONE, GZIP, ZSTD, LZ4, FRAMED_SNAPPY -> 0;
    };
  }

  /** Each goes on through streams that were joined, and fails at one that was cut short. */
  InputStream open(InputStream stored, long memory) throws IOException {
    InputStream in = this == NONE ? stored : new BufferedInputStream(stored, BUFFER);
    return switch (this) {
      case NONE -> in;
      // The JDK's own reader takes a damaged second member for the end of the file.
      case GZIP ->
          GzipCompressorInputStream.builder()
              .setInputStream(in)
              .setDecompressConcatenated(true)
              .get();
      case ZSTD -> new ZstdInputStreamNoFinalizer(in).setLongMax(ZSTD_WINDOW_LOG);
      case BZIP2 -> new BZip2CompressorInputStream(in, true);
      case XZ -> new XZInputStream(in, (int) Math.min(memory >> 10, Integer.MAX_VALUE));
      case LZ4 -> new FramedLZ4CompressorInputStream(in, true);
      case FRAMED_SNAPPY ->
          new FramedSnappyCompressorInputStream(in, BUFFER, FramedSnappyDialect.STANDARD);
      case HADOOP_SNAPPY -> new HadoopSnappy(in);
    };
  }

  @Override
  public String toString() {
    return title;
  }
}
