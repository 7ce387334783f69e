package dev.sluice.deliver;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/**
 * A table in another system that follows an Iceberg table.
 *
 * <p>A delivery asks for the {@link #cursor}, plans the window from there, {@link #begin begins}
 * it, sends each chunk, and commits. The next cursor exists only inside an {@link Acknowledgement},
 * which is made only when the sink has accepted every row, so no sink can move it early.
 */
public interface TableSink extends Closeable {
  /**
   * The cursor of the last committed window, or nothing if the target is missing or has never had a
   * row.
   *
   * @throws SluiceException with {@link ErrorCode#TARGET_MISMATCH} if the target's rows are not
   *     those that its cursor stands for
   */
  Optional<Cursor> cursor() throws IOException;

  /** Starts a window, creating the target if need be. Refuses one that cannot arrive exactly. */
  WindowWriter begin(Window window) throws IOException;

  /** One window on its way. */
  interface WindowWriter extends Closeable {
    /** Sends all of the chunk's rows, and returns how many the target accepted. */
    long send(Chunk chunk) throws IOException;

    /** Makes the window's rows and its cursor durable. Either both are, or neither. */
    void commit(Acknowledgement acknowledgement) throws IOException;

    /** Abandons the window unless it was committed. */
    @Override
    void close() throws IOException;
  }
}
