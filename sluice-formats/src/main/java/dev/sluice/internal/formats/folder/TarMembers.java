package dev.sluice.internal.formats.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.BulkInput;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;

/** The files of a tar archive. */
final class TarMembers implements Members {
  private static final int RECORD = 512;

  /** Long names and other attributes are read into memory. */
  private static final int LONGEST_HEADER = 1 << 20;

  private final InputStream bytes;
  private final TarArchiveInputStream tar;
  private long allowed;
  private boolean sawEnd;

  /** Takes the stream over. */
  TarMembers(InputStream plain) {
    InputStream limited =
        new BulkInput(plain) {
          @Override
          public int read(byte[] target, int from, int length) throws IOException {
            int count = in.read(target, from, length);
            allowed -= count;
            if (allowed < 0) {
              throw new IOException("a header is over 1 MiB long");
            }
            return count;
          }
        };
    this.bytes = new BufferedInputStream(limited);
    this.tar =
        new TarArchiveInputStream(bytes, RECORD, ISO_8859_1.name()) {
          // The reader takes the end of its input for the end of the archive.
          @Override
          protected boolean isEOFRecord(byte @Nullable [] header) {
            boolean isEnd = super.isEOFRecord(header);
            sawEnd |= isEnd && header != null;
            return isEnd;
          }
        };
  }

  @Override
  public Optional<Member> next() throws IOException {
    allowed = LONGEST_HEADER;
    TarArchiveEntry entry = tar.getNextEntry();
    allowed = Long.MAX_VALUE / 2;
    if (entry == null) {
      checkEnd();
      return Optional.empty();
    } else if (!entry.isCheckSumOK()) {
      throw new IOException("a header has a wrong checksum");
    }
    return Optional.of(
        new Member(entry.getName(), entry.isLink() || entry.isSymbolicLink() ? null : tar));
  }

  /** Reading to the very end also has the compression's checksum checked. */
  private void checkEnd() throws IOException {
    if (!sawEnd) {
      throw new EOFException();
    }
    for (int next = bytes.read(); next >= 0; next = bytes.read()) {
      if (next != 0) {
        throw new IOException("more follows its end, as when archives are joined");
      }
    }
  }

  @Override
  public void close() throws IOException {
    tar.close();
  }
}
