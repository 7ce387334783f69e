package dev.sluice.ingest.internal.files;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.BulkInput;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Text that is being read.
 *
 * @param in gives all that has arrived with each read, and says whether more is available
 * @param file where it can be read again, or null
 */
record Text(InputStream in, String name, long firstLine, @Nullable Path file) {
  /** The same, with the bytes that were read to find its layout put back. */
  Text after(Buffer start) {
    return after(new ByteArrayInputStream(start.array(), 0, start.size()));
  }

  /** Takes a start whose reads never wait. */
  Text after(InputStream start) {
    return new Text(new Restored(start, in), name, firstLine, file);
  }

  private static final class Restored extends BulkInput {
    private final InputStream start;

    Restored(InputStream start, InputStream rest) {
      super(rest);
      this.start = start;
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      int count = start.readNBytes(target, from, length);
      if (count == 0) {
        return in.read(target, from, length);
      }
      return count < length && in.available() > 0
          ? count + Math.max(0, in.read(target, from + count, length - count))
          : count;
    }

    @Override
    public int available() throws IOException {
      return Math.max(start.available(), in.available());
    }
  }
}
