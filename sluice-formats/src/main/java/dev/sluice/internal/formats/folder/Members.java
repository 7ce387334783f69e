package dev.sluice.internal.formats.folder;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One pass through the files of an archive. It fails at an archive that is cut short. */
interface Members extends Closeable {
  /** Each member's content must be read to its end before the next call. */
  Optional<Member> next() throws IOException;

  /**
   * One file.
   *
   * @param name in which a character may stand for a byte of UTF-8
   * @param content null for a link
   */
  record Member(String name, @Nullable InputStream content) {}
}
