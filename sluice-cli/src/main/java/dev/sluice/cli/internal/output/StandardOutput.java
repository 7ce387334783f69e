package dev.sluice.cli.internal.output;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Standard output, which tells a reader that has gone from every other broken pipe. */
public final class StandardOutput extends OutputStream {
  private final OutputStream out;
  private volatile @Nullable IOException failure;

  private static final class ReaderGone extends IOException {
    private static final long serialVersionUID = 1L;

    ReaderGone(IOException cause) {
      super("Standard output is closed", cause);
    }
  }

  public StandardOutput(OutputStream out) {
    this.out = out;
  }

  /** Whether the failure came of writing to a reader that had all it wanted. */
  public static boolean readerHasGone(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(ReaderGone.class::isInstance);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    try {
      out.write(bytes, from, length);
    } catch (IOException e) {
      throw marked(e);
    }
  }

  @Override
  public void flush() throws IOException {
    try {
      out.flush();
    } catch (IOException e) {
      throw marked(e);
    }
  }

  /** The last failure to write, even if whoever wrote has swallowed it. */
  public Optional<IOException> failure() {
    return Optional.ofNullable(failure);
  }

  private IOException marked(IOException error) {
    IOException marked = "Broken pipe".equals(error.getMessage()) ? new ReaderGone(error) : error;
    failure = marked;
    return marked;
  }
}
