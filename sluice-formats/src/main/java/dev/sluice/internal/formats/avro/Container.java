package dev.sluice.internal.formats.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.TooLarge;
import dev.sluice.internal.io.Workers;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateParameters;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.ArrayCache;
import org.tukaani.xz.BasicArrayCache;
import org.tukaani.xz.SingleXZInputStream;

/**
 * The header and the blocks of a container file. Avro's own reader holds each block whole, and
 * takes a file that was cut short for one that has ended. This one decompresses a block as its rows
 * are read, and checks that it ends where it says.
 */
final class Container implements Closeable {
  private static final int BUFFER = 16 << 10;

  /** How many times its text a parsed schema may take. */
  private static final int HEADER_GROWTH = 16;

  private final long length;
  private final long memory;
  private final InputStream in;
  private final BinaryDecoder framing;
  private final Map<String, String> properties = new HashMap<>();
  private final byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
  private final Schema schema;
  private long bytesRead;
  private InputStream stored = InputStream.nullInputStream();
  private @Nullable InputStream plain;
  private BinaryDecoder rows = DecoderFactory.get().binaryDecoder(stored, null);
  private long rowsLeft;

  /** Each block of xz would otherwise make a dictionary of 8 MiB. */
  private final ArrayCache xzArrays = new BasicArrayCache();

  Container(Input input, long memory) throws IOException {
    this.length = input.bytes();
    this.memory = memory;
    try (Closer undo = new Closer()) {
      this.in =
          undo.add(new BufferedInputStream(input.open(count -> bytesRead += count), 4 * BUFFER));
      this.framing = DecoderFactory.get().directBinaryDecoder(in, null);
      readHeader();
      this.schema = parse(properties.getOrDefault(DataFileConstants.SCHEMA, ""));
      undo.transfer();
    } catch (EOFException e) {
      throw cutShort(e);
    }
  }

  private void readHeader() throws IOException {
    if (!Arrays.equals(in.readNBytes(DataFileConstants.MAGIC.length), DataFileConstants.MAGIC)) {
      throw new IOException(
          "it does not start as a container file does, so it was compressed as a whole, or is"
              + " something else");
    }
    for (long count = framing.readMapStart(); count > 0; count = framing.mapNext()) {
      for (long entry = 0; entry < count; entry++) {
        properties.put(headerText(), headerText());
      }
    }
    framing.readFixed(sync);
  }

  private String headerText() throws IOException {
    long size = readSize();
    // The count of bytes runs ahead by what is buffered.
    long header = Math.max(0, bytesRead - 4 * BUFFER) + size;
    if (header > memory / HEADER_GROWTH) {
      throw TooLarge.forMemory("a header", header);
    }
    return new String(in.readNBytes((int) size), UTF_8);
  }

  private long readSize() throws IOException {
    long size = framing.readLong();
    if (size < 0 || size > length) {
      throw new EOFException();
    }
    return size;
  }

  /**
   * Writers take names and defaults that the specification does not, and neither bears on a row.
   */
  private static Schema parse(String text) throws IOException {
    try {
      return new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false).parse(text);
    } catch (StackOverflowError e) {
      throw new IOException("its schema is nested too deep to be read", e);
    }
  }

  Schema schema() {
    return schema;
  }

  Map<String, String> properties() {
    return properties;
  }

  double fractionRead() {
    return (double) bytesRead / length;
  }

  boolean hasNext() throws IOException {
    try {
      while (rowsLeft == 0) {
        Workers.checkInterrupt();
        endBlock();
        in.mark(1);
        if (in.read() < 0) {
          return false;
        }
        in.reset();
        startBlock();
      }
      return true;
    } catch (EOFException e) {
      throw cutShort(e);
    }
  }

  /** The decoder from which to read the next row. */
  BinaryDecoder next() {
    rowsLeft--;
    return rows;
  }

  private void startBlock() throws IOException {
    rowsLeft = framing.readLong();
    if (rowsLeft < 0) {
      throw new IOException("a block has a negative count of rows");
    }
    long size = readSize();
    stored =
        BoundedInputStream.builder()
            .setInputStream(in)
            .setMaxCount(size)
            .setPropagateClose(false)
            .get();
    plain = decompressed(size);
    rows = DecoderFactory.get().binaryDecoder(plain, rows);
  }

  private void endBlock() throws IOException {
    if (plain == null) {
      return;
    } else if (!rows.isEnd()) {
      throw new IOException("a block has more than its rows");
    }
    // Python's writer leaves three bytes of a checksum after deflated data.
    IOUtils.consume(stored);
    plain.close();
    plain = null;
    byte[] mark = new byte[sync.length];
    framing.readFixed(mark);
    if (!Arrays.equals(mark, sync)) {
      throw new IOException("a block does not end with the file's sync marker");
    }
  }

  private InputStream decompressed(long size) throws IOException {
    String codec = properties.getOrDefault(DataFileConstants.CODEC, DataFileConstants.NULL_CODEC);
    return switch (codec) {
      case DataFileConstants.NULL_CODEC -> stored;
      case DataFileConstants.DEFLATE_CODEC -> {
        DeflateParameters raw = new DeflateParameters();
        raw.setWithZlibHeader(false);
        yield new DeflateCompressorInputStream(stored, raw);
      }
      case DataFileConstants.SNAPPY_CODEC -> snappy(size);
      case DataFileConstants.ZSTANDARD_CODEC ->
          new ZstdInputStreamNoFinalizer(stored, RecyclingBufferPool.INSTANCE)
              .setLongMax(Bytes.clamp(63 - Long.numberOfLeadingZeros(memory), 23, 30));
      case DataFileConstants.BZIP2_CODEC -> new BZip2CompressorInputStream(stored);
      case DataFileConstants.XZ_CODEC -> xz();
      default ->
          throw new IOException("it is compressed with " + codec + ", which Sluice does not read");
    };
  }

  private InputStream xz() throws IOException {
    return new SingleXZInputStream(stored, Bytes.clamp(memory >> 10, 9 << 10, 1 << 20), xzArrays);
  }

  /** Snappy has no streams here: a block is one piece, and then the CRC-32 of what it holds. */
  private InputStream snappy(long size) throws IOException {
    checkRoom(size);
    byte[] block = IOUtils.toByteArray(stored, size);
    int end = block.length - Integer.BYTES;
    int plainSize = SnappyDecompressor.getUncompressedLength(block, 0);
    checkRoom(size + plainSize);
    byte[] bytes = new byte[plainSize];
    new SnappyDecompressor().decompress(block, 0, end, bytes, 0, plainSize);
    CRC32 crc = new CRC32();
    crc.update(bytes);
    if ((int) crc.getValue() != ByteBuffer.wrap(block).getInt(end)) {
      throw new IOException("a block fails its checksum");
    }
    return new ByteArrayInputStream(bytes);
  }

  private void checkRoom(long bytes) throws TooLarge {
    if (bytes > Math.min(memory, 1 << 30)) {
      throw TooLarge.forMemory("a Snappy block", bytes);
    }
  }

  private static IOException cutShort(EOFException cause) {
    return new IOException("it was cut short", cause);
  }

  @Override
  public void close() throws IOException {
    try (in) {
      IOUtils.close(plain);
    }
  }
}
