package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.BulkInput;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * Snappy as Hadoop, Hive and Spark write it: blocks, each its length and then chunks, each its
 * compressed length and its bytes. Aircompressor's reader of this allocates whatever a length says.
 */
final class HadoopSnappy extends BulkInput {
  /** Hadoop's default is a quarter of this. */
  static final int LARGEST_CHUNK = 1 << 20;

  private final DataInputStream data;
  private final SnappyDecompressor snappy = new SnappyDecompressor();
  private ByteBuffer chunk = ByteBuffer.allocate(0);
  private int leftInBlock;

  HadoopSnappy(InputStream in) {
    super(in);
    this.data = new DataInputStream(in);
  }

  /**
   * The format has no signature, but its first three lengths must agree, as those of no text do.
   */
  static boolean starts(String start) {
    if (start.length() < Compression.SIGNATURE - 1) {
      return start.equals("\0\0\0\0");
    }
    ByteBuffer bytes = ByteBuffer.wrap(start.getBytes(ISO_8859_1));
    int block = bytes.getInt();
    int compressed = bytes.getInt();
    int length = 0;
    for (int shift = 0, next = -1; next < 0 && shift < 21; shift += 7) {
      next = bytes.get();
      length |= (next & 0x7F) << shift;
    }
    return block >>> 24 == 0
        && length > 0
        && length <= block
        && compressed > length / 32
        && compressed <= mostCompressed(length);
  }

  private static int mostCompressed(int length) {
    return 32 + length + length / 6;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    while (!chunk.hasRemaining()) {
      if (leftInBlock != 0) {
        readChunk();
        continue;
      }
      int first = in.read();
      if (first < 0) {
        return -1;
      }
      leftInBlock = first << 24 | data.readUnsignedByte() << 16 | data.readUnsignedShort();
    }
    int count = Math.min(length, chunk.remaining());
    chunk.get(target, from, count);
    return count;
  }

  private void readChunk() throws IOException {
    int size = data.readInt();
    if (leftInBlock < 0 || size <= 0 || size > mostCompressed(LARGEST_CHUNK)) {
      throw new IOException("a block has a wrong length");
    }
    byte[] compressed = new byte[size];
    data.readFully(compressed);
    int room = Math.min(leftInBlock, LARGEST_CHUNK);
    chunk = chunk.capacity() < room ? ByteBuffer.allocate(room) : chunk.clear();
    chunk.limit(snappy.decompress(compressed, 0, size, chunk.array(), 0, room));
    leftInBlock -= chunk.limit();
  }
}
